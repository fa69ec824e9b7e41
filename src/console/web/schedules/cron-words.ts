import cronstrue from "cronstrue";
import "cronstrue/locales/zh_CN.js";
import { t } from "../text/language.js";

/** Undefined for an expression that can't be put in words, which the service may still accept. */
export function cronWords(expression: string): string | undefined {
  // A fixed time reads as "at 08:00" unless "every day" is spelt out.
  const verbose = /^\d+ \d+ \* \* \*$/.test(expression);
  try {
    return cronstrue.toString(expression, { locale: t("en", "zh_CN"), use24HourTimeFormat: true, verbose });
  } catch {
    return undefined;
  }
}

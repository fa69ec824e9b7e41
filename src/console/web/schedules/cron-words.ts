import cronstrue from "cronstrue";
import "cronstrue/locales/zh_CN.js";
import { t } from "../text/language.js";

/** Undefined for an expression that can't be put in words, which the service may still accept. */
export function cronWords(expression: string): string | undefined {
  try {
    return cronstrue.toString(expression, { locale: t("en", "zh_CN"), use24HourTimeFormat: true, verbose: false });
  } catch {
    return undefined;
  }
}

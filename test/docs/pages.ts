import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../support/cli.js";

export const read = (page: string) => readFileSync(join(CHECKOUT, page), "utf8");

/** The page's first code block that has `text` in it. */
export const example = (page: string, text: string) =>
  [...read(page).matchAll(/^```\w+\n(.*?)^```/gms)].find(([, code]) => code.includes(text))[1];

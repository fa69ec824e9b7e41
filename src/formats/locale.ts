export const LOCALES = ["en", "zh"] as const;
export type Locale = (typeof LOCALES)[number];

/** Words for people: one text for all, or one for each language. */
export type Localized = string | { readonly en: string; readonly zh?: string };

export function localize(text: Localized, locale: Locale): string {
  return typeof text === "string" ? text : (text[locale] ?? text.en);
}

const MAX_LENGTH = 31;
const FORBIDDEN = /[:\\/?*[\]\p{Cc}\p{Surrogate}\uFFFE\uFFFF]/gu;

/** A name that Excel accepts, different for each `index`: `Orders`, `Orders (2)`, and so on. */
export function sheetName(title: string, index: number): string {
  const suffix = index === 0 ? "" : ` (${index + 1})`;
  const name = title
    .replace(FORBIDDEN, " ")
    .replace(/^[\s']+/, "")
    .slice(0, MAX_LENGTH - suffix.length)
    .replace(/[\s'\p{Surrogate}]+$/u, "");
  if (name === "") return `Sheet${suffix}`;
  // Excel keeps the name "History" for itself.
  if (index === 0 && name.toLowerCase() === "history") return `${name} (1)`;
  // A full-length title that ends like a later sheet's name could equal it.
  if (index === 0 && name.length === MAX_LENGTH) return name.replace(/ \((\d+)\)$/, " $1");
  return name + suffix;
}

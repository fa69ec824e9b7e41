/** The delimiters that a reader finds by itself, with no `sep=` line. */
export const DELIMITERS = [",", ";", "\t", "|"] as const;
export type Delimiter = (typeof DELIMITERS)[number];

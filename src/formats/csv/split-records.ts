import Papa, { type ParseResult } from "papaparse";

const LINE_END = /\r\n?|\n/g;
const OTHER_ENDS = { "\n": /\r/, "\r": /\n/, "\r\n": /\r(?!\n)|(?<!\r)\n/ };

export interface Split {
  /** The whole records, up to the first with a misplaced quote. */
  readonly records: string[][];
  /** Whether the record after those has a misplaced quote. */
  readonly broken: boolean;
  /** The start of a record that the text does not finish. */
  readonly rest: string;
}

/**
 * Splits csv text with any mix of line ends. papaparse takes one kind, so it gets LF for all, and those that turn out
 * to be inside a field are put back as they were.
 */
export function splitRecords(text: string, delimiter: string): Split {
  // A last CR may be half of a CRLF.
  const settled = text.endsWith("\r") ? text.slice(0, -1) : text;
  const first = (/\r\n?|\n/.exec(settled)?.[0] ?? "\n") as keyof typeof OTHER_ENDS;
  const mixed = OTHER_ENDS[first].test(settled);
  const input = mixed ? settled.replace(LINE_END, "\n") : settled;
  const parser = new Papa.Parser({ delimiter, newline: mixed ? "\n" : first, fastMode: false });
  const { data: records, errors, meta }: ParseResult<string[]> = parser.parse(input, 0, true);
  let consumed = meta.cursor;
  if (mixed && records.length > 0) {
    const ends = settled.match(LINE_END) ?? [];
    let next = 0;
    const restore = (): string => ends[next++] as string;
    for (const record of records) {
      record.forEach((field, index) => {
        if (field.includes("\n")) record[index] = field.replaceAll("\n", restore);
      });
      next++;
    }
    for (let index = 0; index < next; index++) if (ends[index] === "\r\n") consumed++;
  }
  // In the unfinished record, the last quote may only look misplaced for want of what follows it.
  const brokenAt = errors[0]?.row ?? records.length;
  const broken = brokenAt < records.length || errors.length > 1;
  return { records: broken ? records.slice(0, brokenAt) : records, broken, rest: text.slice(consumed) };
}

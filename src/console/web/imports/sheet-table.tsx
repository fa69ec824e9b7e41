import type { ReactNode } from "react";
import type { RejectedPage } from "../api/types.js";
import { t } from "../text/language.js";
import "./imports.css";

type Row = Pick<RejectedPage["items"][number], "row" | "cells" | "problems" | "reason">;

interface Props {
  readonly label: string;
  readonly sheet: RejectedPage["sheets"][number];
  readonly rows: readonly Row[];
}

function textOf(cell: Row["cells"][number] | undefined): string {
  if (typeof cell !== "object" || cell === null) return String(cell ?? "");
  return "date" in cell ? cell.date.replace("T00:00:00", "").replace("T", " ") : cell.error;
}

/** Rows as the file has them. The reason comes first, where it is seen without scrolling. */
export function SheetTable({ label, sheet, rows }: Props): ReactNode {
  const columns = sheet.headers.map((header, at) => ({ header, at, look: sheet.keys[at] ? undefined : "ignored" }));
  const hasProblems = rows.some(({ reason }) => reason);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a wide table
    <section className="sheet" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col">{t("Row", "行")}</th>
            {hasProblems && <th scope="col">{t("What is wrong", "错误原因")}</th>}
            {columns.map(({ header, at, look }) => (
              <th key={at} scope="col" className={look}>
                {header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ row, cells, problems, reason }) => (
            <tr key={row}>
              <th scope="row">{row}</th>
              {hasProblems && <td className="reason">{reason}</td>}
              {columns.map(({ at, look }) => {
                const [text, problem] = [textOf(cells[at]), problems.find(({ index }) => index === at)];
                return (
                  <td key={at} className={problem ? "wrong" : look} title={problem?.reason ?? text}>
                    {problem ? <mark>{text || t("(empty)", "（空）")}</mark> : text}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

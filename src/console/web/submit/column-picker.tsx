import { Checkbox } from "antd";
import type { ReactNode } from "react";
import type { Column } from "../api/types.js";
import { t } from "../text/language.js";
import { titleOf } from "../text/names.js";

interface Props {
  readonly columns: readonly Column[];
  readonly value?: string[];
  onChange?(keys: string[]): void;
}

export function ColumnPicker({ columns, value = [], onChange }: Props): ReactNode {
  const keys = columns.map(({ key }) => key);
  const all = value.length === columns.length;
  return (
    <div>
      <Checkbox checked={all} indeterminate={!all && value.length > 0} onChange={() => onChange?.(all ? [] : keys)}>
        {t("All columns", "全选")}
        <span className="quiet">{` (${value.length}/${columns.length})`}</span>
      </Checkbox>
      <Checkbox.Group
        value={value}
        onChange={(chosen) => onChange?.(keys.filter((key) => chosen.includes(key)))}
        style={{ display: "block" }}
      >
        <div className="columns-picker">
          {columns.map((column) => (
            <Checkbox key={column.key} value={column.key}>
              {titleOf(column)}
            </Checkbox>
          ))}
        </div>
      </Checkbox.Group>
    </div>
  );
}

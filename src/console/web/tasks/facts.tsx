import { Fragment, type ReactNode } from "react";
import type { Field } from "../form/fields.js";
import { humanize, isRecord } from "../form/plain.js";
import { moment } from "../text/amounts.js";
import { say } from "../text/language.js";
import { yesOrNo } from "../text/names.js";

export type Fact = readonly [name: string, value: ReactNode];

/** Leaves out the facts that have no value. */
export function Facts({ facts }: { facts: readonly Fact[] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(([name, value]) =>
        value || value === 0 ? (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ) : null,
      )}
    </dl>
  );
}

/** A JSON object's entries, under the labels of the form's fields where it has them. */
export function factsOf(values: Record<string, unknown>, fields: readonly Field[] = []): Fact[] {
  return Object.entries(values).map(([key, value]) => {
    const field = fields.find((candidate) => candidate.key === key);
    return [field ? say(field.label) : humanize(key), worded(value, field)];
  });
}

export function worded(value: unknown, field?: Field): ReactNode {
  const items = [value].flat();
  if (field?.type === "group" && isRecord(value)) return <Facts facts={factsOf(value, field.fields)} />;
  if (items.some((item) => typeof item === "object" && item !== null))
    return <pre>{JSON.stringify(value, null, 2)}</pre>;
  const choices = field?.type === "choice" || field?.type === "choices" ? field.choices : [];
  const wordOf = (item: unknown): string => {
    const label = choices.find((choice) => choice.value === item)?.label;
    if (label) return say(label);
    if (field?.type === "moment" && item) return moment(String(item));
    return typeof item === "boolean" ? yesOrNo(item) : String(item ?? "");
  };
  return items.map(wordOf).join(", ");
}

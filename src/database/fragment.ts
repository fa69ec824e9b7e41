/** A piece of SQL with its values. The values are always bound, never pasted into the text. */
export class Fragment {
  constructor(
    readonly text: string,
    readonly values: readonly unknown[] = [],
  ) {}
}

/** A template tag. A fragment is inlined, an array becomes a list for `IN (…)`, and anything else is one value. */
export function fragment(strings: TemplateStringsArray, ...parts: readonly unknown[]): Fragment {
  const pieces: Fragment[] = [];
  strings.forEach((text, index) => {
    pieces.push(new Fragment(text));
    if (index < parts.length) pieces.push(toFragment(parts[index], text));
  });
  return joinSql(pieces, "");
}

function toFragment(part: unknown, after: string): Fragment {
  if (part instanceof Fragment) return part;
  if (part === undefined) throw new TypeError(`The value after "${after.slice(-40).trim()}" is undefined`);
  if (!Array.isArray(part)) return new Fragment("?", [part]);
  if (part.length === 0) return new Fragment("SELECT NULL FROM (SELECT 1) AS unused WHERE 1 = 0");
  return joinSql(
    part.map((item) => toFragment(item, after)),
    ", ",
  );
}

export function joinSql(pieces: readonly Fragment[], separator: string): Fragment {
  const values: unknown[] = [];
  for (const piece of pieces) for (const value of piece.values) values.push(value);
  return new Fragment(pieces.map((piece) => piece.text).join(separator), values);
}

/** SQL text as it is. Never pass it anything that a user wrote. */
export function rawSql(text: string): Fragment {
  return new Fragment(text);
}

/** A table's or a column's name, quoted. MySQL and SQLite both take backticks. */
export function sqlName(name: string): Fragment {
  return new Fragment(`\`${name.replaceAll("`", "``")}\``);
}

/** Joins with AND the conditions that are present, so that a filter can be written as `value && sql`…``. */
export function allOf(...conditions: readonly (Fragment | false | "" | null | undefined)[]): Fragment {
  const present = conditions.filter((condition) => condition instanceof Fragment);
  return present.length === 0 ? rawSql("1 = 1") : fragment`(${joinSql(present, ") AND (")})`;
}

/** `a = ?, b = ?` for an UPDATE. Undefined values are left out. */
export function assignments(changes: Readonly<Record<string, unknown>>): Fragment {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  return joinSql(
    given.map(([column, value]) => fragment`${sqlName(column)} = ${value}`),
    ", ",
  );
}

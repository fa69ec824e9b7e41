import { z } from "zod";

/** The query of a list that is paged by falling id. */
export const pageQuery = {
  limit: z.coerce.number().int().min(1).max(1000).default(50),
  cursor: z
    .string()
    .regex(/^[0-9a-z]{1,10}$/, "must be the `next` of the page before")
    .optional(),
};

export function pageSchema<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

export interface IdPage<Row> {
  readonly items: Row[];
  readonly next: string | null;
}

export async function readPage<Row extends { readonly id: number }>(
  { limit, cursor }: { readonly limit: number; readonly cursor?: string },
  read: (limit: number, before: number | undefined) => Promise<Row[]>,
): Promise<IdPage<Row>> {
  const rows = await read(limit + 1, cursor ? Number.parseInt(cursor, 36) : undefined);
  const items = rows.slice(0, limit);
  return { items, next: (rows.length > limit && items.at(-1)?.id.toString(36)) || null };
}

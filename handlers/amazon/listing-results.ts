import { z } from "taskport";

/** Amazon's own limit for a feed. */
const MAX_MESSAGES = 25_000;
const MAX_ISSUES = 10 * MAX_MESSAGES;

const id = z.string().min(1).max(255);
const sku = z.string().max(255);

/** Stops at the first wrong item, where zod would describe every one of a few million. */
function listOf<Item extends z.ZodType>(item: Item, max: number): z.ZodType<z.output<Item>[]> {
  return z.preprocess((list) => {
    if (!Array.isArray(list)) return list;
    const wrong = list.findIndex((one, at) => at === max || !item.safeParse(one).success);
    return wrong < 0 ? list : list.slice(0, wrong + 1);
  }, z.array(item).max(max));
}

// `message` is in the seller's language, so only `code` is matched.
const issues = listOf(
  z.object({ sku: sku.optional(), code: z.string().optional(), severity: z.enum(["ERROR", "WARNING", "INFO"]) }),
  MAX_ISSUES,
);

const feedReport = z
  .object({
    header: z.object({ feedId: id }),
    issues,
    items: listOf(z.object({ sku, issues: issues.optional() }), MAX_MESSAGES).optional(),
  })
  .describe("A listings feed's processing report");

const listingsItem = z
  .object({ sku, status: z.enum(["ACCEPTED", "INVALID", "VALID"]), submissionId: id, issues: issues.optional() })
  .describe("The answer to one listings item's submission");

const listingsItems = listOf(listingsItem, MAX_MESSAGES);

/** A union names no field when none of its shapes fits, so the shape that the body has comes first. */
export const listingResults = z.preprocess(
  (body, ctx) => {
    const isFeed = typeof body === "object" && body !== null && ("header" in body || "summary" in body);
    const parsed = (Array.isArray(body) ? listingsItems : isFeed ? feedReport : listingsItem).safeParse(body);
    for (const { path, message } of parsed.error?.issues ?? []) ctx.addIssue({ code: "custom", path, message });
    return parsed.data;
  },
  z.union([feedReport, listingsItem, listingsItems]),
);

export interface ReportedError {
  /** Names what was sent to Amazon, so that a second copy of its result is known. */
  readonly submission: readonly string[];
  readonly code: string;
  readonly sku?: string;
}

/** The issues that made a submission fail. A warning didn't, and `VALID` answers a preview, which submits nothing. */
export function errorsIn(results: z.output<typeof listingResults>): ReportedError[] {
  const errors = (submission: string[], item: { sku?: string; issues?: z.output<typeof issues> }): ReportedError[] =>
    (item.issues ?? []).flatMap(({ severity, code, sku = item.sku }) =>
      severity === "ERROR" && code ? { submission, code: code.trim(), sku } : [],
    );
  if ("header" in results)
    return [results, ...(results.items ?? [])].flatMap((part) => errors(["feed", results.header.feedId], part));
  return [results]
    .flat()
    .flatMap((item) => (item.status === "VALID" ? [] : errors(["item", item.submissionId, item.sku], item)));
}

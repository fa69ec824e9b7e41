import { defineBusiness, ImportHandler, upsertRows } from "../../src/index.js";
import { type Client, type ServiceOptions, serviceForTest, user } from "../support/service.js";

export const ITEM_COLUMNS = [
  { key: "code", title: { en: "Code", zh: "编码" }, type: "text", required: true },
  { key: "count", title: { en: "Count", zh: "数量" }, type: "integer", required: true },
  { key: "price", title: { en: "Price", zh: "单价" }, type: "decimal", scale: 3 },
  { key: "day", title: { en: "Day", zh: "日期" }, type: "date" },
  { key: "note", title: { en: "Note", zh: "备注" }, type: "text" },
] as const;

/** Nothing in the table stops a row from going in twice. The database refuses a negative count. */
export const items = defineBusiness({
  migrations: [
    {
      name: "items",
      steps: (schema) => [
        schema.createTable("items", {
          columns: {
            id: schema.id,
            code: `${schema.key(64)} NOT NULL`,
            count: "INT NOT NULL CHECK (`count` >= 0)",
            price: "VARCHAR(32)",
            day: schema.date,
            note: schema.text,
          },
        }),
      ],
    },
  ],
});

/** An import that only inserts. `overrides` may replace any of its members. */
export function itemImport(overrides = {}) {
  return class ItemImport extends ImportHandler {
    biz = { type: 90, name: "item-import" };
    access = "merchant" as const;
    columns = ITEM_COLUMNS;
    batchSize = 10;

    constructor() {
      super();
      Object.assign(this, overrides);
    }

    keyOf(row) {
      return row.code;
    }

    save(rows, tx) {
      return upsertRows(tx, "items", rows);
    }
  };
}

export const codes = (count) => Array.from({ length: count }, (_, at) => `c${at}`);

/** `changes` replaces lines, by their row number. */
export function itemCsv(count, changes = {}) {
  return ["code,count", ...codes(count).map((code, at) => changes[at + 2] ?? `${code},${at}`)].join("\n");
}

export async function upload(client: Client, content, { name = "items.csv", query = "", fields = {} } = {}) {
  const form = new FormData();
  form.set("file", new Blob([content]), name);
  for (const [field, value] of Object.entries(fields)) form.set(field, String(value));
  const response = await client.send(`/api/uploads${query}`, { method: "POST", body: form });
  return { status: response.status, body: JSON.parse(await response.text()) };
}

/** Calls the import routes as somebody. */
export function importsAs(client: Client, biz = "item-import") {
  const start = async (content, request = {}) =>
    client.submit({ biz, uploadId: (await upload(client, content)).body.uploadId, ...request });
  const errors = async ({ taskNo }, query = "") => (await client.get(`/api/tasks/${taskNo}/errors${query}`)).body;
  return {
    ...client,
    start,
    errors,
    import: async (content, request = {}) => client.until(await start(content, request)),
    reasons: async (task) => (await errors(task)).items.map(({ row, reason }) => `${row}: ${reason}`),
  };
}

export async function itemService(overrides = {}, options: ServiceOptions = {}) {
  const service = await serviceForTest({ handlers: [items, itemImport(overrides)], ...options });
  return { ...service, ann: importsAs(service.as(user())), ...storedItems(service.app) };
}

export function storedItems(app) {
  const stored = () => app.database.sql`SELECT code, count, price, day, note FROM items ORDER BY id`.rows();
  return { stored, storedCodes: async () => (await stored()).map(({ code }) => code) };
}

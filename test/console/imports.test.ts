import ExcelJS from "exceljs";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import * as orders from "../../handlers/orders/index.js";
import { lacks } from "../support/needs.js";
import { csvRows, type Service, startService, user } from "../support/service.js";
import { button, choose, downloadBy, openConsole, sees } from "./browser.js";

const HEADER = "Order no,Customer name,Phone,Address,SKU,Quantity,Amount,Status,Created at";
const line = (orderNo: string, { name = "张伟", quantity = "1", time = "2026-03-14 09:30" } = {}) =>
  `${orderNo},${name},0138,Main St,S-1,${quantity},19.90,paid,${time}`;

/** By keyboard, through the browser's file dialog. */
async function drop(page: Page, name: string, buffer: Buffer) {
  const dialog = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: /Drop a file|拖到这里/ }).press("Enter");
  await (await dialog).setFiles({ name, buffer, mimeType: "application/octet-stream" });
}

describe.skipIf(lacks("chromium"))("imports in the console", () => {
  let service: Service;
  const ordersOf = async (merchantId: string, ...columns: string[]) =>
    (await service.as(user("ann", merchantId)).exportCsv({ biz: "order-export", columns })).slice(1);

  beforeAll(async () => {
    service = await startService({ handlers: Object.values(orders) });
  });
  afterAll(() => service.close());

  it("goes from the template, by a dry run and the rejected rows, to the corrected file", async () => {
    const html = "<img src=x onerror=alert(1)>";
    const page = await openConsole(service, user(), "/import");
    const template = await downloadBy(button(page, "CSV template"));
    expect(template.name).toBe("order-import-template.csv");
    expect(template.bytes.toString()).toContain("Order no");

    const lines = [HEADER, line("A1"), line("A2", { quantity: html }), line("A3")];
    await drop(page, `${html}.csv`, Buffer.from(lines.join("\n")));
    await sees(page, `${html}.csv`);
    await button(page, "Dry run").click();
    await sees(page, "2 would be imported, 1 rejected");
    expect(await ordersOf("m1", "order_no")).toEqual([]);

    await button(page, "Start the import").click();
    await sees(page, "2 imported, 1 rejected");
    await page.getByRole("region", { name: "Rejected rows" }).waitFor();
    expect(await page.locator("mark").allInnerTexts()).toEqual([html]);
    expect(await page.locator("main img").count()).toBe(0);
    const rejected = await downloadBy(button(page, "Download rejected rows"));
    expect(csvRows(rejected.bytes).map((row) => row.includes("A2"))).toEqual([false, true]);

    await page.getByRole("link", { name: "Import another file" }).click();
    await drop(page, rejected.name, Buffer.from(rejected.bytes.toString().replace(`,${html},`, ",5,")));
    await button(page, "Start the import").click();
    await sees(page, "1 imported, 0 rejected");
    expect((await ordersOf("m1", "order_no", "quantity")).join(" ")).toBe("A1,1 A3,1 A2,5");
  });

  it("asks about the encoding, a header and the order of day and month before it imports", async () => {
    const page = await openConsole(service, user("ann", "m2"), "/import");
    const text = `${HEADER.replace("Quantity", "Qty")}\n${line("B1", { name: "Müller", time: "03/04/2026 08:00" })}`;
    await drop(page, "old.csv", Buffer.from(text, "latin1"));
    await page.getByLabel("Western European").check();
    await sees(page, "These required columns were not found: Quantity");
    await choose(page, "Qty", "Quantity");
    await sees(page, "what does a date such as 03/04/2026 mean?");
    expect(await button(page, "Start the import").isDisabled()).toBe(true);
    await page.getByLabel("3 April").check();
    await button(page, "Start the import").click();
    await sees(page, "1 imported, 0 rejected");
    expect(await ordersOf("m2", "customer_name", "created_at")).toEqual([["Müller", "2026-04-03 00:00:00"]]);
  });

  it("shows how far a slow upload has come, and takes another file after it is cancelled", async () => {
    const page = await openConsole(service, user("ann", "m4"), "/import");
    await button(page, "CSV template").waitFor();
    const network = await page.context().newCDPSession(page);
    const slow = { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 50_000 };
    await network.send("Network.emulateNetworkConditions", slow);
    await drop(page, "large.csv", Buffer.from(`${HEADER}\n${`${line("C1")}\n`.repeat(30_000)}`));
    await sees(page.getByRole("progressbar"), /^[1-9]\d?%$/);
    await button(page, "Cancel").click();
    await drop(page, "small.csv", Buffer.from(`${HEADER}\n${line("C2")}`));
    await sees(page.getByRole("heading"), "small.csv");
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  it("says why a file can't be read, and asks which sheet to import, in Chinese", async () => {
    const page = await openConsole(service, user("ann", "m3"), "/import", { locale: "zh-CN", expected: /400/ });
    await drop(page, "scan.pdf", Buffer.from("%PDF-1.7\n\0\0"));
    await sees(page.getByRole("alert"), "PDF");

    const workbook = new ExcelJS.Workbook();
    for (const sheet of ["一月", "二月"])
      workbook.addWorksheet(sheet).addRows([HEADER.split(","), line(sheet).split(",")]);
    await drop(page, "订单.xlsx", Buffer.from(await workbook.xlsx.writeBuffer()));
    await page.getByRole("radio", { name: "二月" }).check();
    await button(page, "开始导入").click();
    await sees(page, "已导入 1 行");
    expect(await ordersOf("m3", "order_no")).toEqual([["二月"]]);
  });
});

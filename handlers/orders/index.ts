import { defineBusiness } from "taskport";
import { migrations } from "./migrations.js";
import { seed } from "./seed.js";

export { Order } from "./order.js";
export { OrderExport } from "./order-export.js";
export { OrderImport } from "./order-import.js";
export { ProblemParcelExport } from "./problem-parcel-export.js";

export const orders = defineBusiness({
  migrations,
  seed,
  async demo({ intake }, admin) {
    await intake.submit(admin, {
      biz: "order-export",
      params: { status: "shipped" },
      remark: "Shipped orders for the carrier",
    });
    await intake.submit(admin, {
      biz: "problem-parcel-export",
      fileType: "csv",
      locale: "zh",
      params: { resolved: false },
    });
  },
});

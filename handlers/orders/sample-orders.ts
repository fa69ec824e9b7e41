import { SampleRandom } from "taskport";
import type { OrderStatus } from "./order.js";

const FIRST_ORDER = Date.UTC(2026, 0, 1);
const YEAR_SECONDS = 365 * 86_400;
const MERCHANTS = 10;

const words = (text: string): string[] => text.split("|");

const SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余";
const GIVEN = "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉兰萍红玲芬燕彬鹏辉斌宇浩凯俊帆琳雪婷欣怡晨博";
const DISTRICTS = words(
  "广东省深圳市南山区|浙江省杭州市余杭区|江苏省苏州市吴中区|四川省成都市武侯区|湖北省武汉市洪山区|福建省厦门市思明区|" +
    "山东省青岛市崂山区|陕西省西安市雁塔区|湖南省长沙市岳麓区|河南省郑州市金水区|北京市朝阳区|上海市浦东新区",
);
const PLACE = "东西南北中新华安平和兴隆康乐金银山河湖海江林花园阳光明星春秋锦绣龙凤翠碧云天福泰";
const FIRST_NAMES = words(
  "Alex|Maria|Sam|Chloé|Noah|Priya|Omar|Elena|Lucas|Hana|José|Ingrid|Tariq|Mei|Oliver|Zoë|Daniel|Amara",
);
const LAST_NAMES = words(
  "Smith|García|O'Brien|Müller|Nguyen|Patel|Rossi|Kowalski|Johnson|Silva|Dubois|Tanaka|Hassan|Brown|Larsen",
);
const STREETS = words(
  "Maple Street|Harbour Road|Station Lane|Oak Avenue|Mill Road|King Street|Lakeview Drive|Market Square",
);
const TOWNS = words("Springfield|Riverton|Fairview|Kingsport|Ashford|Lakewood|Milton|Westbrook");
const REMARKS = words(
  '请在工作日送货|放在前台即可|易碎品，请轻拿轻放|需要发票，抬头为"个人"|送货前请电话联系|周末家中有人|' +
    'Leave it with the neighbour|Gift wrap, no invoice|Ring twice, the bell is "slow"|Call before delivery|Thanks! 🙂',
);
const STATUSES: readonly OrderStatus[] = [
  "pending",
  "paid",
  "paid",
  "shipped",
  "shipped",
  "completed",
  "completed",
  "completed",
  "completed",
  "cancelled",
];

export interface SampleOrder {
  readonly order_no: string;
  readonly merchant_id: string;
  readonly customer_name: string;
  readonly phone: string;
  readonly address: string;
  readonly sku: string;
  readonly quantity: number;
  readonly amount: string;
  readonly status: OrderStatus;
  readonly created_at: Date;
  readonly remark: string | null;
}

/** The same made-up order for the same number, as varied as a real one. */
export function sampleOrder(number: number): SampleOrder {
  // Scattered, since seeds that are close together would walk much the same sequence.
  const random = new SampleRandom(new SampleRandom(number).next() * 2 ** 32);
  // Drawn first, where no two orders' sequences can be at the same point.
  const orderNo = `SO${random.text(16)}`;
  const quantity = random.chance(0.6) ? 1 : random.between(2, 20);
  const cents = quantity * random.between(199, 99_999);
  return {
    order_no: orderNo,
    merchant_id: `m${random.between(1, MERCHANTS)}`,
    ...(random.chance(0.7) ? chineseCustomer(random) : otherCustomer(random)),
    sku: `${random.text(3, "ABCDEFGHJKLMNPRSTUVWXYZ")}-${random.text(5)}`,
    quantity,
    amount: `${Math.floor(cents / 100)}.${String(cents % 100).padStart(2, "0")}`,
    status: random.pick(STATUSES),
    created_at: new Date(FIRST_ORDER + random.between(0, YEAR_SECONDS - 1) * 1000),
    remark: random.chance(0.3)
      ? Array.from({ length: random.between(1, 3) }, () => random.pick(REMARKS)).join("; ")
      : null,
  };
}

type Customer = Pick<SampleOrder, "customer_name" | "phone" | "address">;

function chineseCustomer(random: SampleRandom): Customer {
  const street = `${random.text(2, PLACE)}街道${random.text(2, PLACE)}路${random.between(1, 999)}号`;
  const home = `${random.text(4, PLACE)}小区${random.between(1, 40)}栋${random.between(1, 6)}单元${random.between(101, 3204)}室`;
  return {
    customer_name: random.pick(SURNAMES) + random.text(random.between(1, 2), GIVEN),
    phone: `1${random.between(3, 9)}${random.text(9)}`,
    address: random.pick(DISTRICTS) + street + home,
  };
}

function otherCustomer(random: SampleRandom): Customer {
  const house = random.chance(0.1) ? `"${random.pick(LAST_NAMES)} House", ` : "";
  return {
    customer_name: `${random.pick(FIRST_NAMES)} ${random.pick(LAST_NAMES)}`,
    phone: `${random.pick(["+1", "+44", "0", "00"])}${random.text(10)}`,
    address: `${house}${random.between(1, 9999)} ${random.pick(STREETS)}, ${random.pick(TOWNS)} ${random.text(5)}`,
  };
}

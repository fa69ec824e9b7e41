import { DatePicker } from "antd";
import dayjs from "dayjs";
import type { ReactNode } from "react";

const DAY = "YYYY-MM-DD";
/** The first is shown. The others are how people also type a day. */
const DAY_FORMATS = [DAY, "YYYY-M-D", "YYYY/M/D", "YYYY/MM/DD", "YYYY.M.D", "YYYYMMDD", "YYYY年M月D日"];

/** These hold the API's own text, so that a form's values can be sent as they are. */
interface Controlled<Value> {
  readonly id?: string;
  readonly value?: Value;
  readonly placeholder?: string;
  readonly "aria-label"?: string;
  onChange?(value: Value | undefined): void;
}

export function DayInput({ value, onChange, ...rest }: Controlled<string>): ReactNode {
  return (
    <DatePicker
      {...rest}
      format={DAY_FORMATS}
      value={value ? dayjs(value) : null}
      onChange={(day) => onChange?.(day?.format(DAY))}
    />
  );
}

export function DaysInput({ value, onChange, ...rest }: Controlled<string[]>): ReactNode {
  return (
    <DatePicker
      {...rest}
      multiple
      value={value?.map((day) => dayjs(day))}
      onChange={(days) => onChange?.(days?.map((day) => day.format(DAY)))}
    />
  );
}

export function MomentInput({ value, onChange, ...rest }: Controlled<string>): ReactNode {
  return (
    <DatePicker
      {...rest}
      showTime
      needConfirm={false}
      format={[`${DAY} HH:mm:ss`, `${DAY} HH:mm`]}
      value={value ? dayjs(value) : null}
      onChange={(time) => onChange?.(time?.millisecond(0).toISOString())}
    />
  );
}

import { DatePicker, type DatePickerProps, type FormRule } from "antd";
import dayjs, { type Dayjs } from "dayjs";
import customParseFormat from "dayjs/plugin/customParseFormat.js";
import type { ReactNode } from "react";
import { t } from "../text/language.js";

dayjs.extend(customParseFormat);

const DAY = "YYYY-MM-DD";
/** The first is shown. The others are how people also type a day. */
const DAY_FORMATS = [DAY, "YYYY-M-D", "YYYY/M/D", "YYYY/MM/DD", "YYYY.M.D", "YYYY.MM.DD", "YYYYMMDD", "YYYY年M月D日"];
const MOMENT_FORMATS = DAY_FORMATS.flatMap((day) => [`${day} HH:mm:ss`, `${day} HH:mm`, `${day} H:mm`, day]);

/** Marks text that is no date. The picker would drop it, and a mistyped filter would then export everything. */
const MISTYPED = "?";

export const DATE_RULE: FormRule = {
  pattern: /^\d/,
  message: t("Write a date such as 2026-03-14, or pick one", "请选择日期，或按 2026-03-14 的格式填写"),
};

/** These hold the API's own text, so that a form's values can be sent as they are. */
interface Controlled<Value> {
  readonly id?: string;
  readonly value?: Value;
  readonly placeholder?: string;
  readonly "aria-label"?: string;
  onChange?(value: Value | undefined): void;
}

function pickerProps(
  { value, onChange, ...rest }: Controlled<string>,
  format: string[],
  write: (time: Dayjs) => string,
): DatePickerProps<Dayjs, false> {
  const takeTyped = ({ target }: { target: EventTarget }): void => {
    if (!(target instanceof HTMLInputElement)) return;
    const text = target.value.trim();
    const typed = dayjs(text, format, true);
    const next = text === "" ? undefined : typed.isValid() ? write(typed) : MISTYPED + text;
    if (next !== value) onChange?.(next);
  };
  return {
    ...rest,
    format,
    preserveInvalidOnBlur: true,
    value: value && !value.startsWith(MISTYPED) ? dayjs(value) : null,
    onChange: (time) => onChange?.(time ? write(time) : undefined),
    onBlur: takeTyped,
    onKeyDown(event) {
      if (event.key !== "Enter") return;
      // Here Enter confirms the date, and must not send the form.
      event.preventDefault();
      takeTyped(event);
    },
  };
}

export function DayInput(props: Controlled<string>): ReactNode {
  return <DatePicker {...pickerProps(props, DAY_FORMATS, (day) => day.format(DAY))} />;
}

export function MomentInput(props: Controlled<string>): ReactNode {
  const write = (time: Dayjs): string => time.millisecond(0).toISOString();
  return <DatePicker {...pickerProps(props, MOMENT_FORMATS, write)} showTime needConfirm={false} />;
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

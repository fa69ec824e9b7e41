import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, Legend, Line, LineChart, Tooltip, XAxis, YAxis } from "recharts";
import type { Statistics, Task } from "../api/types.js";
import { count, duration } from "../text/amounts.js";
import { t } from "../text/language.js";
import { STATUS_NAMES } from "../text/names.js";

export type Day = Partial<Statistics["total"]> & { readonly date: string };

const COLOURS: readonly (readonly [Task["status"], string])[] = [
  ["succeeded", "#5fb383"],
  ["failed", "var(--red)"],
  ["closed", "#e0a030"],
  ["cancelled", "#7c8594"],
  ["running", "var(--blue)"],
  ["pending", "#a9c3f0"],
];

const waited = (ms: unknown): string => duration(Number(ms) / 1000);

const axes = (
  <>
    <CartesianGrid vertical={false} stroke="var(--line)" />
    <XAxis dataKey="date" tickFormatter={(date: string) => date.slice(5)} tickLine={false} minTickGap={12} />
  </>
);

export function StatusChart({ days }: { days: Day[] }): ReactNode {
  return (
    <BarChart responsive className="chart" data={days} aria-label={t("Tasks by day", "每日任务数")}>
      {axes}
      <YAxis width="auto" allowDecimals={false} tickFormatter={count} axisLine={false} tickLine={false} />
      <Tooltip
        cursor={{ fill: "var(--ground)" }}
        itemStyle={{ color: "inherit" }}
        formatter={(value) => count(Number(value))}
      />
      <Legend itemSorter={null} formatter={(name) => <span className="quiet">{name}</span>} />
      {COLOURS.map(([status, fill]) => (
        <Bar
          key={status}
          dataKey={`statuses.${status}`}
          name={STATUS_NAMES[status]}
          fill={fill}
          stackId="day"
          maxBarSize={48}
          isAnimationActive={false}
        />
      ))}
    </BarChart>
  );
}

export function WaitChart({ days }: { days: Day[] }): ReactNode {
  const name = t("Average wait", "平均排队");
  return (
    <LineChart responsive className="chart" data={days} margin={{ top: 8, right: 20 }} aria-label={name}>
      {axes}
      <YAxis width={64} tickFormatter={waited} axisLine={false} tickLine={false} />
      <Tooltip formatter={waited} />
      <Line
        dataKey="wait.meanMs"
        name={name}
        stroke="var(--blue)"
        strokeWidth={2}
        connectNulls
        isAnimationActive={false}
      />
    </LineChart>
  );
}

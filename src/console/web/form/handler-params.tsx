import type { FormInstance } from "antd";
import type { ReactNode } from "react";
import { ApiError } from "../api/client.js";
import type { Handler } from "../api/types.js";
import { person } from "../session/session.js";
import { t } from "../text/language.js";
import { type Field, fieldsOf } from "./fields.js";
import { SchemaFields } from "./schema-fields.js";
import { paramsOf, type Values, valuesOf } from "./values.js";
import "./form.css";

/** A handler's parameters as one field of a form, named as in the request, so that a refusal's paths fit it. */
export function paramsField({ params }: Handler): Field {
  const fields = fieldsOf(params, person().isAdmin);
  const field = { key: "params", label: t("Parameters", "参数"), schema: {} };
  return fields ? { ...field, type: "group", fields, required: true } : { ...field, type: "json", required: false };
}

export function hasParams(handler: Handler): boolean {
  const field = paramsField(handler);
  return field.type !== "group" || field.fields.length > 0;
}

export const startingParams = (handler: Handler, params?: unknown): Values =>
  valuesOf([paramsField(handler)], { params });

export const submittedParams = (handler: Handler, values: unknown): Values => paramsOf([paramsField(handler)], values);

export function HandlerParams({ handler }: { handler: Handler }): ReactNode {
  const field = paramsField(handler);
  if (field.type === "group") return <SchemaFields fields={field.fields} path={["params"]} />;
  return <SchemaFields fields={[field]} path={[]} />;
}

/** Shows each of a refusal's problems at its field, or at the list that holds it. */
export function markProblems(form: FormInstance, error: Error): void {
  const names = form.getFieldsError().map(({ name }) => name);
  const marks = (error instanceof ApiError ? (error.problem.errors ?? []) : []).flatMap(({ field, message }) => {
    const fitting = names.filter((name) => `${field}.`.startsWith(`${name.join(".")}.`));
    const [name] = fitting.sort((one, other) => other.length - one.length);
    return name ? { name, errors: [t(message, `填写有误（${message}）`)] } : [];
  });
  form.setFields(marks);
  if (marks[0]) form.scrollToField(marks[0].name, { block: "center", focus: true });
}

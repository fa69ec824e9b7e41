/** The service refuses a value in English. These are zod's own messages, and the usual ones of a schema. */
const WORDINGS: readonly (readonly [RegExp, string])[] = [
  [/^(is required|Invalid input: expected \w+, received undefined)$/, "此项必填"],
  [/^Invalid input: expected int\b.*/, "请输入整数"],
  [/^Invalid input: expected number\b.*/, "请输入数字"],
  [/^Too small: expected string to have >=(\d+) .*/, "至少 $1 个字符"],
  [/^(?:Too big: expected string to have <=|may have )(\d+) characters$/, "最多 $1 个字符"],
  [/^Too small: expected array to have >=(\d+) .*/, "至少 $1 项"],
  [/^Too big: expected array to have <=(\d+) .*/, "最多 $1 项"],
  [/^Too small: expected \w+ to be >=(.+)/, "不能小于 $1"],
  [/^Too small: expected \w+ to be >(.+)/, "必须大于 $1"],
  [/^Too big: expected \w+ to be <=(.+)/, "不能大于 $1"],
  [/^Too big: expected \w+ to be <(.+)/, "必须小于 $1"],
  [/^Invalid number: must be a multiple of (.+)/, "必须是 $1 的倍数"],
  [/^(Invalid option|must be one of).*/, "请从列表中选择"],
  [/^Invalid email address$/, "邮箱地址格式不正确"],
  [/^Invalid ISO date$/, "请按 2026-03-14 的格式填写日期"],
  [/^Invalid (input|URL|UUID|string: must match pattern .*)$/, "格式不正确"],
  [/^must be a date as (\w+)$/, "请按 $1 的格式填写日期"],
  [/^is before from$/, "不能早于开始日期"],
  [/^is too far from today$/, "日期离今天太远"],
  [/^ends in (\S+), but fileType is (\w+)$/, "文件名以 $1 结尾，但所选格式是 $2"],
];

export function inChinese(message: string): string {
  if (/\p{Script=Han}/u.test(message)) return message;
  const wording = WORDINGS.find(([pattern]) => pattern.test(message));
  return wording ? message.replace(...wording) : `填写有误（${message}）`;
}

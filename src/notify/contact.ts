import { z } from "zod";
import type { Principal } from "../auth/principal.js";
import { cut } from "../text.js";

/** How to address somebody. */
export interface Contact {
  readonly name?: string;
  readonly emails: readonly string[];
  readonly mobile?: string;
  readonly dingtalkId?: string;
}

export const emailAddress: z.ZodType<string, string> = z
  .email({ pattern: z.regexes.html5Email, error: "must be an email address" })
  .max(254);

const orNothing = (schema: z.ZodType<string>): z.ZodType<string | undefined> => schema.optional().catch(undefined);
const textOrNumber = z.union([z.string(), z.int().transform(String)]);

const contactClaims = z.object({
  name: orNothing(z.string().min(1)),
  email: orNothing(emailAddress),
  // DingTalk knows a mainland number without its country code.
  phone_number: orNothing(
    textOrNumber
      .transform((text) => text.replace(/[\s()]/g, "").replace(/^\+86(.*)/, (_, rest) => rest.replaceAll("-", "")))
      .pipe(z.string().regex(/^\+?[\d-]{5,20}$/)),
  ),
  dingtalk_id: orNothing(textOrNumber.pipe(z.string().regex(/^[\w-]{1,64}$/))),
});

/** From the token's claims alone. A claim that is malformed, or that the issuer hasn't verified, counts as absent. */
export function contactOf({ userId, claims }: Principal): Contact {
  const { name = userId, email, phone_number: mobile, dingtalk_id: dingtalkId } = contactClaims.parse(claims);
  const verified = String(claims.email_verified) !== "false";
  return { name: cut(name, 64), emails: email && verified ? [email] : [], mobile, dingtalkId };
}

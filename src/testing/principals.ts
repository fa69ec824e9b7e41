import type { Principal } from "../auth/principal.js";

/** Who asks, unless a call says otherwise. */
export const admin: Principal = { userId: "test-admin", merchantId: "", role: "admin", claims: {} };

export function merchantUser(merchantId: string, claims: Principal["claims"] = {}): Principal {
  return { userId: "test-user", merchantId, role: "user", claims };
}

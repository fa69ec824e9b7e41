import { once } from "node:events";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { describe, expect, it, onTestFinished } from "vitest";
import { loadSecret } from "../../src/auth/secret.js";
import { Tokens } from "../../src/auth/tokens.js";
import { systemClock } from "../../src/time/clock.js";

const SECRET = "a secret of at least thirty-two characters";
const signed = (claims, secret = SECRET) =>
  new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).sign(Buffer.from(secret));

describe("a token signed with the service's secret", () => {
  const tokens = new Tokens(SECRET, {}, systemClock);

  it("gives the user, merchant, role and other claims, with numeric ids as text", async () => {
    const principal = await tokens.verify(await signed({ sub: 7, merchant: 12, shops: [1], iat: 1 }));
    expect(principal).toEqual({ userId: "7", merchantId: "12", role: "user", claims: { shops: [1] } });
  });

  it("stops working at its expiry, however lately it was checked", async () => {
    let now = 999_999;
    const moving = new Tokens(SECRET, {}, { now: () => new Date(now) });
    const token = await signed({ sub: "a", exp: 1000 });
    expect(await moving.verify(token)).toMatchObject({ userId: "a" });
    now += 1;
    await expect(moving.verify(token)).rejects.toThrow("The token has expired");
  });

  it.each([
    ["has expired", () => signed({ sub: "a", exp: 1 })],
    ["has another secret", () => signed({ sub: "a" }, `${SECRET}!`)],
    ["has no signature", async () => new UnsecuredJWT({ sub: "a" }).encode()],
    ["names no user", () => signed({ merchant: "m1" })],
    ["names the service itself", () => signed({ sub: "system:schedule" })],
    ["has an unknown role", () => signed({ sub: "a", role: "root" })],
    ["has a merchant number that JSON has rounded", () => signed({ sub: "a", merchant: 2 ** 60 })],
    ["is not a token", async () => "nonsense"],
  ])("is refused if it %s", async (_, token) => {
    await expect(tokens.verify(await token())).rejects.toMatchObject({ status: 401 });
  });
});

describe("a token signed by the host system", () => {
  async function host(status = 200) {
    const { publicKey, privateKey } = await generateKeyPair("ES256");
    const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
    const server = createServer((_, response) => response.writeHead(status).end(keys)).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    const tokens = new Tokens(
      SECRET,
      { jwksUrl: `http://127.0.0.1:${server.address().port}/`, jwtIssuer: "host", jwtAudience: "taskport" },
      systemClock,
    );
    const verify = async (claims) =>
      tokens.verify(
        await new SignJWT({ sub: "a", iss: "host", aud: "taskport", ...claims })
          .setProtectedHeader({ alg: "ES256" })
          .sign(privateKey),
      );
    return { tokens, verify };
  }

  it("is checked against the host's keys, issuer and audience, beside the service's own", async () => {
    const { tokens, verify } = await host();
    const principal = await verify({ role: "admin" });
    expect(principal).toMatchObject({ userId: "a", role: "admin" });
    await expect(verify({ iss: "other" })).rejects.toMatchObject({ status: 401 });
    await expect(verify({ aud: "other" })).rejects.toMatchObject({ status: 401 });
    expect(await tokens.verify(await tokens.sign(principal, 60))).toEqual(principal);
  });

  it("meets a 503, not a 401, while the keys can't be fetched", async () => {
    await expect((await host(500)).verify({})).rejects.toMatchObject({ status: 503 });
  });
});

it("creates one secret, for its owner only, when several processes start together", async () => {
  const dataDir = await mkdtemp(join(tmpdir(), "taskport-secret-"));
  onTestFinished(() => rm(dataDir, { recursive: true }));
  const secrets = await Promise.all(Array.from({ length: 8 }, () => loadSecret({ dataDir })));
  expect(new Set(secrets).size).toBe(1);
  expect((await stat(join(dataDir, "jwt-secret"))).mode & 0o777).toBe(0o600);
});

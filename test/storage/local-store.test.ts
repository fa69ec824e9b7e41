import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { StoreUnavailableError } from "../../src/storage/file-store.js";
import { LocalStore } from "../../src/storage/local-store.js";
import { openStore } from "../../src/storage/open-store.js";
import { lacks } from "../support/needs.js";
import { mountSmallDisk } from "../support/small-disk.js";
import { bytes, keysIn, listed, MIB, mebibytes, temporaryFolder } from "./stores.js";

describe("a local folder", () => {
  it.skipIf(process.platform === "win32")("is closed to other users of the machine", async () => {
    const dataDir = await temporaryFolder();
    await (await openStore({ dataDir, s3PathStyle: false })).put("tasks/1", bytes("x"));
    const modes = ["files", "files/tasks", "files/tasks/1"].map(
      async (path) => (await stat(join(dataDir, path))).mode & 0o777,
    );
    expect(await Promise.all(modes)).toEqual([0o700, 0o700, 0o600]);
  });

  it("drops the folders that it empties", async () => {
    const root = await temporaryFolder();
    const store = new LocalStore(root);
    for (const key of ["tasks/a/1", "tasks/b/1", "uploads/c/1"]) await store.put(key, bytes("x"));
    await store.remove(["tasks/a/1", "uploads/c/1"]);
    expect((await readdir(root, { recursive: true })).sort()).toEqual(["tasks", join("tasks/b"), join("tasks/b/1")]);
  });

  it("loses no put to a removal that empties its folder", async () => {
    const root = await temporaryFolder();
    const churn = async (key) => {
      const store = new LocalStore(root);
      for (let round = 0; round < 150; round++) {
        await store.put(key, bytes(`${round}`));
        expect(await text(await store.read(key))).toBe(`${round}`);
        await store.remove([key]);
        await store.remove([key]);
      }
    };
    await Promise.all(["tasks/a/1", "tasks/a/2", "tasks/b/1"].map(churn));
    expect(await readdir(root)).toEqual([]);
  });

  it("lists what a killed process was writing, so that a sweep can remove it", async () => {
    const root = await temporaryFolder();
    const script = `
      import { LocalStore } from "${new URL("../../src/storage/local-store.ts", import.meta.url)}";
      await new LocalStore(process.argv[1]).put("tasks/a/1", process.stdin);`;
    const writer = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, root]);
    onTestFinished(() => void writer.kill());
    writer.stdin.write("half");
    const store = new LocalStore(root);
    await expect.poll(() => listed(store, "tasks/"), { timeout: 30_000 }).toMatchObject([{ size: 4 }]);
    writer.kill("SIGKILL");
    await once(writer, "exit");

    const left = await keysIn(store, "tasks/");
    expect(left).toEqual([expect.stringMatching(/^tasks\/a\/.+\.tmp$/)]);
    await store.remove(left);
    expect(await readdir(root)).toEqual([]);
  });

  it.skipIf(lacks("small-disk"))(
    "is unavailable while its disk is full, and works again once there is room",
    async () => {
      const disk = await mountSmallDisk(4);
      onTestFinished(disk.unmount);
      const store = new LocalStore(join(disk.path, "files"));
      await store.put("tasks/a/1", mebibytes(3));

      let closed = false;
      function* endless() {
        try {
          yield* mebibytes(Number.POSITIVE_INFINITY);
        } finally {
          closed = true;
        }
      }
      await expect(store.put("tasks/b/1", endless())).rejects.toThrow(StoreUnavailableError);
      await expect.poll(() => closed).toBe(true);
      expect(await keysIn(store, "tasks/")).toEqual(["tasks/a/1"]);

      await store.remove(["tasks/a/1"]);
      await store.put("tasks/b/1", mebibytes(3));
      expect(await listed(store, "tasks/")).toMatchObject([{ key: "tasks/b/1", size: 3 * MIB }]);
    },
  );
});

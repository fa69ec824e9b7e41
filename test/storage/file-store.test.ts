import { buffer, text } from "node:stream/consumers";
import { beforeEach, describe, expect, it } from "vitest";
import { FileNotFoundError, type FileStore } from "../../src/storage/file-store.js";
import { openStore } from "../../src/storage/open-store.js";
import { createBucket } from "../support/buckets.js";
import { lacks } from "../support/needs.js";
import { bytes, heldAfter, keysIn, listed, mebibytes, s3Settings, temporaryFolder } from "./stores.js";

describe.each(["a local folder", ...(lacks("s3") ? [] : ["S3"])])("files in %s", (kind) => {
  let store: FileStore;
  const textOf = async (key, range?) => text(await store.read(key, range));

  beforeEach(async () => {
    const bucket = kind === "S3" ? await createBucket() : undefined;
    store = await openStore(bucket ? s3Settings(bucket) : { dataDir: await temporaryFolder(), s3PathStyle: false });
    return async () => {
      store.close();
      await bucket?.drop();
    };
  });

  it("is ready and empty at first", async () => {
    await expect(store.check()).resolves.toBeUndefined();
    expect(await keysIn(store, "tasks/")).toEqual([]);
  });

  it("gives back what was put, an empty file too", async () => {
    await store.put("tasks/a/1", [Buffer.from("one "), Buffer.alloc(0), new TextEncoder().encode("二")]);
    await store.put("tasks/a/empty", []);
    expect(await textOf("tasks/a/1")).toBe("one 二");
    expect(await textOf("tasks/a/empty")).toBe("");
  });

  it("keeps a file of several parts in order", async () => {
    await store.put("tasks/a/big", mebibytes(17));
    expect((await buffer(await store.read("tasks/a/big"))).equals(Buffer.concat([...mebibytes(17)]))).toBe(true);
  });

  it("takes a second put of one key, as after a lost answer", async () => {
    await store.put("tasks/a/1", bytes("first"));
    await store.put("tasks/a/1", bytes("again"));
    expect(await textOf("tasks/a/1")).toBe("again");
  });

  it("keeps any printable name as it is", async () => {
    const key = "uploads/订单 a+b%2F&<c>?#'😀.xlsx";
    await store.put(key, bytes("x"));
    expect(await textOf(key)).toBe("x");
    expect(await keysIn(store, "uploads/")).toEqual([key]);
    await store.remove([key]);
    expect(await keysIn(store, "uploads/")).toEqual([]);
  });

  it("reads a range with both its ends, as far as the file goes", async () => {
    await store.put("a/1", bytes("0123456789"));
    expect(await textOf("a/1", { start: 0, end: 0 })).toBe("0");
    expect(await textOf("a/1", { start: 2, end: 5 })).toBe("2345");
    expect(await textOf("a/1", { start: 8, end: 99 })).toBe("89");
    expect(await textOf("a/1", { start: 10, end: 99 })).toBe("");
    await expect(store.read("a/1", { start: 5, end: 2 })).rejects.toThrow(RangeError);
    await expect(store.read("a/1", { start: -1, end: 2 })).rejects.toThrow(RangeError);
  });

  it.each(["tasks/b/1", "tasks/a", "tasks/a/1/below"])("says that %s is not there before any byte", async (key) => {
    await store.put("tasks/a/1", bytes("x"));
    await expect(store.read(key)).rejects.toThrow(FileNotFoundError);
  });

  it("shows a file only once it is whole", async () => {
    const { content, reached, release } = heldAfter(mebibytes(7));
    const putting = store.put("tasks/a/1", content);
    await reached;
    await expect(store.read("tasks/a/1")).rejects.toThrow(FileNotFoundError);
    release();
    await putting;
    expect(await listed(store, "tasks/")).toMatchObject([{ key: "tasks/a/1", size: 7 * 1024 * 1024 }]);
  });

  it.each([0, 1, 12])("passes on the error of content that fails after %i MiB, and keeps nothing", async (size) => {
    const error = Object.assign(new Error("the source's own disk"), { code: "ENOSPC" });
    async function* failing() {
      yield* mebibytes(size);
      throw error;
    }
    await expect(store.put("tasks/a/1", failing())).rejects.toBe(error);
    expect(await keysIn(store, "tasks/")).toEqual([]);
  });

  it("stops a put at a cancel, even while the content is waiting", async () => {
    const { content, reached } = heldAfter(mebibytes(1));
    const cancel = new AbortController();
    const putting = store.put("tasks/a/1", content, cancel.signal);
    await reached;
    cancel.abort("cancelled");
    await expect(putting).rejects.toBe("cancelled");
    await expect(store.put("tasks/a/2", bytes("x"), cancel.signal)).rejects.toBe("cancelled");
    expect(await keysIn(store, "tasks/")).toEqual([]);
  });

  it("lists a folder with sizes and times, the files of each subfolder together", async () => {
    const keys = ["tasks/a/1", "tasks/ab/1", "tasks/a/2", "tasks/b/1", "tasks/ab/2"];
    for (const key of [...keys, "tasks-old/a/1"]) await store.put(key, bytes(key));
    const files = await listed(store, "tasks/");
    expect(files.map((file) => file.key).sort()).toEqual(keys.sort());
    for (const { key, size, modified } of files) {
      expect(size).toBe(key.length);
      expect(Math.abs(Date.now() - modified.getTime())).toBeLessThan(60_000);
    }
    const folders = files.map((file) => file.key.split("/")[1]);
    expect(folders.filter((folder, at) => folder !== folders[at - 1])).toHaveLength(3);
    expect(await keysIn(store, "tasks/a/")).toEqual(["tasks/a/1", "tasks/a/2"]);
  });

  it("removes the keys given and ignores those that aren't there", async () => {
    for (const key of ["tasks/a/1", "tasks/a/2", "tasks/b/1"]) await store.put(key, bytes("x"));
    await store.remove([]);
    await store.remove(["tasks/a/1", "tasks/b/1", "tasks/c/1", "tasks/a/2/below"]);
    expect(await keysIn(store, "tasks/")).toEqual(["tasks/a/2"]);
  });

  it("lists and removes more than a thousand files", async () => {
    const keys = Array.from({ length: 1010 }, (_, n) => `tasks/a/${n}`).sort();
    for (let at = 0; at < keys.length; at += 20) {
      await Promise.all(keys.slice(at, at + 20).map((key) => store.put(key, [])));
    }
    expect(await keysIn(store, "tasks/")).toEqual(keys);
    await store.remove(keys);
    expect(await keysIn(store, "tasks/")).toEqual([]);
  });

  it("refuses keys that could leave its root or name a file in two ways", async () => {
    for (const key of ["", "..", "../x", "a/../../x", "/x", "a//x", "a/./x", "a/", "..\\x", "a\0", "a\n", "\ud800"]) {
      await expect(store.put(key, bytes("x"))).rejects.toThrow("is not a file key");
      await expect(store.read(key)).rejects.toThrow("is not a file key");
      await expect(store.remove([key])).rejects.toThrow("is not a file key");
      await expect(listed(store, `${key}/`)).rejects.toThrow("is not a file key");
    }
    await expect(listed(store, "tasks")).rejects.toThrow("must end in a slash");
  });
});

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

export async function temporaryFolder() {
  const folder = await mkdtemp(join(tmpdir(), "taskport-store-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export const s3Settings = ({ env }) => ({
  dataDir: "unused",
  storageUrl: env.TASKPORT_STORAGE_URL,
  s3Endpoint: env.TASKPORT_S3_ENDPOINT,
  s3Region: env.TASKPORT_S3_REGION,
  s3PathStyle: true,
  s3AccessKeyId: env.TASKPORT_S3_ACCESS_KEY_ID,
  s3SecretAccessKey: env.TASKPORT_S3_SECRET_ACCESS_KEY,
});

export const MIB = 1024 * 1024;

export const bytes = (text) => [Buffer.from(text)];

export function* mebibytes(count) {
  for (let n = 0; n < count; n++) yield Buffer.alloc(MIB, n);
}

export async function listed(store, folder) {
  const files = [];
  for await (const file of store.list(folder)) files.push(file);
  return files;
}

export const keysIn = async (store, folder) => (await listed(store, folder)).map((file) => file.key).sort();

/** Content that gives `chunks`, resolves `reached`, and ends only after `release`. */
export function heldAfter(chunks) {
  let arrive: () => void;
  let release: () => void;
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const released = new Promise<void>((resolve) => (release = resolve));
  async function* content() {
    yield* chunks;
    arrive();
    await released;
  }
  return { content: content(), reached, release };
}

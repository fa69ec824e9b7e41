import { join } from "node:path";
import type { FileStore } from "./file-store.js";
import { LocalStore } from "./local-store.js";
import type { S3Connection } from "./s3-client.js";

export interface StorageSettings extends S3Connection {
  readonly dataDir: string;
  /** `s3://bucket/prefix`. Without it, files are kept in the data folder. */
  readonly storageUrl?: string;
}

/** Touches neither disk nor network: `check` tells whether the store works. */
export async function openStore(settings: StorageSettings): Promise<FileStore> {
  if (!settings.storageUrl) return new LocalStore(join(settings.dataDir, "files"));
  const { S3Store } = await import("./s3-store.js");
  return new S3Store(settings.storageUrl, settings);
}

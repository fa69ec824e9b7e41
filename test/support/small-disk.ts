import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";

export interface SmallDisk {
  readonly path: string;
  unmount(): Promise<void>;
}

/** The tmpfs is in a mount namespace of its own, which ends when `cat` does: even a killed test leaves no mount. */
const mounting = (mebibytes: number): string[] => [
  ...(process.getuid?.() === 0 ? [] : ["--map-root-user"]),
  "--mount",
  "sh",
  "-c",
  `mount -t tmpfs -o size=${mebibytes}m tmpfs /mnt && echo mounted && exec cat`,
];

export const canMountSmallDisk = (): boolean => spawnSync("unshare", mounting(1), { input: "" }).status === 0;

/** A real file system that a test can fill. Needs `small-disk`. */
export async function mountSmallDisk(mebibytes: number): Promise<SmallDisk> {
  const holder = spawn("unshare", mounting(mebibytes), { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(holder, "exit");
  await once(holder.stdout, "data");
  return {
    path: `/proc/${holder.pid}/root/mnt`,
    async unmount() {
      holder.stdin.end();
      await exited;
    },
  };
}

import { timed } from "../harness/trial.js";

/** The job that the benchmark gave this process. */
export function givenJob<Job>(): Job {
  return JSON.parse(process.argv[2] ?? "");
}

export async function reportTime(work: () => Promise<unknown>): Promise<void> {
  console.log(JSON.stringify({ seconds: (await timed(work)).seconds }));
}

/** A string that was joined from pieces is copied on its first use, which should not count towards a time. */
export function flat<T>(value: T): T | string {
  return typeof value === "string" ? Buffer.from(value).toString() : value;
}

import { timed } from "../harness/trial.js";

/** The job that the benchmark gave this process. */
export function givenJob<Job>(): Job {
  return JSON.parse(process.argv[2] ?? "");
}

export async function reportTime(work: () => Promise<unknown>): Promise<void> {
  console.log(JSON.stringify({ seconds: (await timed(work)).seconds }));
}

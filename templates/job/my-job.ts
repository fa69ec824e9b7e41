import { injectable, type JobContext, JobHandler, z } from "taskport";

const params = z.object({ names: z.array(z.string()).default(["Ann", "Bo", "Cy"]) });

type Params = z.output<typeof params>;

@injectable()
export class MyJob extends JobHandler<Params, number> {
  readonly biz = { type: 1001, name: "my-job", title: "My job" };
  readonly params = params;
  readonly counters = ["greeted"];

  async run(ctx: JobContext<Params, number>): Promise<void> {
    const { names } = ctx.params;
    // After an interruption the job runs again, from its last checkpoint. A crash can repeat the step after that.
    for (let done = ctx.checkpoint ?? 0; done < names.length; done++) {
      ctx.log.info(`Hello, ${names[done]}`); // your work goes here
      ctx.count("greeted");
      ctx.progress(done + 1, names.length);
      await ctx.save(done + 1);
    }
  }
}

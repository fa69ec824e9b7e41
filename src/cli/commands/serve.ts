import { once } from "node:events";
import { type Command, Option } from "commander";
import type { App, ServiceRole } from "../../app.js";
import { messageOf, StartupError } from "../../errors.js";
import { commandEnvironment, stopSignal, withApp } from "../with-app.js";

export function serveCommands(program: Command): void {
  program
    .command("serve")
    .description("run the service")
    .addOption(
      new Option("--role <role>", "serve the API, work tasks, or both")
        .choices(["all", "api", "worker"])
        .default("all"),
    )
    .action(({ role }: { role: ServiceRole }) =>
      withApp((app) => serve(app, role, async (url) => console.log(`Taskport (${role}) is listening on ${url}`)), {
        ...commandEnvironment(),
        TASKPORT_LOG_LEVEL: process.env.TASKPORT_LOG_LEVEL,
      }),
    );

  program
    .command("demo")
    .description("serve sample data from the embedded database, and print a signed-in link")
    .action(async () => {
      const { demoEnvironment, prepareDemo, welcome } = await import("../demo.js");
      await withApp(async (app) => {
        await prepareDemo(app);
        await serve(app, "all", async (url) => console.log(await welcome(app, url)));
      }, demoEnvironment(process.env));
    });
}

/** Serves until SIGINT or SIGTERM. */
async function serve(app: App, role: ServiceRole, announce: (url: string) => Promise<void>): Promise<void> {
  const { listen } = await import("../../http/server.js");
  const stop = stopSignal();
  await app.store.check().catch((error: unknown) => {
    throw new StartupError(`Cannot use the file store: ${messageOf(error)}`, { cause: error });
  });
  const listening = await listen(app, role);
  // A promise that a handler forgot to await must not take the other tasks down with it.
  process.on("unhandledRejection", (error) =>
    app.log.error({ err: error }, "A promise was rejected with nobody waiting for it"),
  );
  app.start(role);
  await announce(listening.url);
  if (!stop.aborted) await once(stop, "abort");
  app.log.info("Stopping: running tasks save their checkpoints");
  await Promise.all([listening.close(), app.stop()]);
}

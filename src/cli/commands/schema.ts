import type { Command } from "commander";
import { wholeNumberArgument } from "../arguments.js";
import { commandEnvironment, withApp } from "../with-app.js";

export function schemaCommands(program: Command): void {
  program
    .command("migrate")
    .description("bring the database's schema up to date")
    .option("--sql", "print the statements instead, for somebody with the rights to run them")
    .action(migrate);

  program
    .command("seed")
    .description("add every handler folder's sample data")
    .option("--orders <n>", "how many orders there should be", wholeNumberArgument, 10_000)
    .action((options: { orders: number }) =>
      withApp(async (app) => {
        const seeders = app.businesses.flatMap(({ seed }) => seed ?? []);
        for (const seed of seeders) await seed(app, options);
        console.log(seeders.length > 0 ? "The sample data is in place" : "No handler folder has sample data");
      }),
    );
}

async function migrate({ sql }: { sql?: boolean }): Promise<void> {
  const { openFoundation } = await import("../../app.js");
  const { migrator, databases } = await openFoundation({ env: commandEnvironment() });
  try {
    if (sql) return void process.stdout.write(await migrator.script());
    const names = await migrator.migrate();
    console.log(names.length > 0 ? `Ran ${names.join(", ")}` : "The schema is up to date");
  } finally {
    await databases.close();
  }
}

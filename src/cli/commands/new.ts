import { delimiter, relative } from "node:path";
import { Argument, type Command } from "commander";
import { TASK_KINDS, type TaskKind } from "../../tasks/states.js";

const IN_THE_CONSOLE = "npx taskport demo";

const TRY_IT: Readonly<Record<TaskKind, (name: string, folder: string) => string>> = {
  export: (name) => `npx taskport export ${name} --out ${name}.xlsx`,
  import: (name, folder) => `npx taskport import ${name} ${folder}/sample.csv`,
  scan: () => IN_THE_CONSOLE,
  job: () => IN_THE_CONSOLE,
};

export function newCommand(program: Command): void {
  program
    .command("new")
    .description("write a handler that runs at once, with its test")
    .addArgument(new Argument("<kind>", "the kind of task").choices(TASK_KINDS))
    .argument("<name>", "what the API will call it, such as invoice-export")
    .action(writeNew);
}

async function writeNew(kind: TaskKind, name: string): Promise<void> {
  const { writeHandler } = await import("../scaffold/handler.js");
  const { completeProject } = await import("../scaffold/project.js");
  const roots = (process.env.TASKPORT_HANDLERS ?? "").split(delimiter).filter(Boolean);
  const { folder, files } = await writeHandler(kind, name, roots.length > 0 ? roots : ["handlers"]);
  const project = await completeProject(process.cwd());
  for (const file of [...files, ...project.files]) console.log(`Wrote ${relative(".", file)}`);
  const next = [
    ...project.install,
    TRY_IT[kind](name, relative(".", folder)),
    `npx vitest run ${relative(".", folder)}`,
  ];
  console.log(`\nNext:\n  ${next.join("\n  ")}`);
}

import type { Command } from "commander";

export function importCommands(_program: Command): void {}

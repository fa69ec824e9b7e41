import type { Command } from "commander";

export function newCommand(_program: Command): void {}

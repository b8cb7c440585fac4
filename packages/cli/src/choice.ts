// Every command that acts on a local cluster chooses it in the same ways.
import type { Command } from 'commander';
import { clusterName, FolderOption } from './options.ts';

const withSubcommands = (command: Command): Command[] => [command, ...command.commands.flatMap(withSubcommands)];

/** `join` is left out: its --name is the node's, and the cluster is elsewhere. */
const isLocal = (command: Command) =>
  command.name() !== 'join' && command.options.some((option) => option instanceof FolderOption);

export function addClusterChoice(program: Command): void {
  for (const command of withSubcommands(program).filter(isLocal))
    command.option('--name <name>', "a local cluster's name, from `coracle list`", clusterName);
}

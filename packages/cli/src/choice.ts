// Every command that acts on a local cluster chooses it in the same ways.
import { lstatSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '@coracle/api';
import { CLUSTER_FILE_NAMES } from '@coracle/cluster';
import type { Command } from 'commander';
import { clusterName, FolderOption, type FolderOptions, notEmpty } from './options.ts';

interface Choice extends FolderOptions {
  kubeconfig?: string;
  context?: string;
}

const withSubcommands = (command: Command): Command[] => [command, ...command.commands.flatMap(withSubcommands)];

/** `join` is left out: its --name is the node's, and the cluster is elsewhere. */
const isLocal = (command: Command) =>
  command.name() !== 'join' && command.options.some((option) => option instanceof FolderOption);

const WRITABLE_BY_ALL = 0o002;

/** In a folder such as /tmp, anyone could have left a file for root to find. */
function findClusterFile(): string | undefined {
  for (const name of CLUSTER_FILE_NAMES) {
    const file = lstatSync(name, { throwIfNoEntry: false });
    if (!file) continue;
    const folder = statSync('.');
    const trusted = [0, process.getuid?.(), Number(process.env.SUDO_UID), folder.uid];
    if (trusted.includes(file.uid) || !(folder.mode & WRITABLE_BY_ALL)) return name;
    throw new Error(
      `${resolve(name)} is another user's, in a folder where anyone may write. To use it, give: --config ${name}`,
    );
  }
  return undefined;
}

/** Only `up` needs more of the file than which cluster it means. So the others do not read it once they know. */
function needsFile(command: Command): boolean {
  const { name, dir, kubeconfig, context } = command.opts<Choice>();
  if (command.name() === 'up') return true;
  const followsKubectl = command.options.some(({ long }) => long === '--context');
  return !(name || dir || kubeconfig || context || (followsKubectl && process.env.KUBECONFIG));
}

async function attachFile(command: Command): Promise<void> {
  const { config } = command.opts<Choice>();
  try {
    const path = config ?? (needsFile(command) && findClusterFile());
    if (path) command.setOptionValue('clusterFile', await (await import('./file/read.ts')).readClusterFile(path));
  } catch (error) {
    if (config || command.name() === 'up') throw error;
    throw new Error(`${messageOf(error)}\nWith --name NAME, this command does without the file.`);
  }
}

export function addClusterChoice(program: Command): void {
  for (const command of withSubcommands(program).filter(isLocal)) {
    command
      .option('--name <name>', "a local cluster's name, as in `coracle list`", clusterName)
      .option('--config <file>', "the cluster's file, or - for standard input (default: ./coracle.yaml)", notEmpty)
      .option('--no-config', 'do without ./coracle.yaml')
      .hook('preAction', (_, acting) => (acting === command ? attachFile(command) : undefined));
  }
}

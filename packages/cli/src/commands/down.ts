import { existsSync } from 'node:fs';
import { type DataFolder, DEFAULT_NAME, down } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { terminalCaller } from '../terminal.ts';

function outcome(folder: DataFolder, name: string | undefined, purge?: boolean): string {
  const subject = name && name !== DEFAULT_NAME ? `The cluster ${name}` : 'The cluster';
  if (purge) {
    const rest = existsSync(folder.root) ? ` What is left in ${folder.root} is not known to be Coracle's.` : '';
    return `${subject} is stopped and its data is deleted.${rest}`;
  }
  const canResume = folder.holdsCluster() || folder.isJoined;
  return `${subject} is stopped. ${canResume ? `Resume it with: ${folder.resumeCommand}` : 'Its data folder was gone.'}`;
}

export function addDownCommand(program: Command): void {
  program
    .command('down')
    .summary('stop a local cluster')
    .description(
      'Stops a local cluster. Its pods get their preStop hook, stop signal and grace period, and run again after `up`.',
    )
    .addOption(folderOption())
    .option('--now', 'cut the power: kill the pods at once')
    .option('--purge', 'delete its data too')
    .addHelpText('after', examples('coracle down', 'coracle down --now', 'coracle down --purge --name second'))
    .action(async (options: FolderOptions & { now?: boolean; purge?: boolean }) => {
      const folder = folderOf(options);
      const { name } = folder;
      const wasThere = await down(folder, options, terminalCaller());
      console.log(wasThere ? outcome(folder, name, options.purge) : `There is no cluster in ${folder.root}.`);
    });
}

import { pruneVolumes } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { say } from '../terminal.ts';

export function addVolumeCommand(program: Command): void {
  program
    .command('volume')
    .description('delete the data of volumes that no longer exist')
    .addHelpText('after', examples('coracle volume prune'))
    .command('prune')
    .description('delete the orphaned volumes that `coracle status` lists, for good')
    .argument('[name...]', 'only these')
    .addOption(folderOption())
    .action(async (names: string[], options: FolderOptions) => {
      const count = await pruneVolumes(folderOf(options), names, ({ name, node }) =>
        say(`Deleted ${name} on ${node}.`),
      );
      if (count === 0) console.log('No running node has an orphaned volume.');
    });
}

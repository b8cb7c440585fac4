import { down } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';

export function addDownCommand(program: Command): void {
  program
    .command('down')
    .description('stop a local cluster')
    .addOption(folderOption())
    .option('--purge', 'delete its data too')
    .addHelpText('after', examples('coracle down', 'coracle down --purge --dir /var/tmp/second'))
    .action(async (options: FolderOptions & { purge?: boolean }) => {
      const folder = folderOf(options);
      if (!(await down(folder, options))) console.log(`There is no cluster in ${folder.root}.`);
      else if (options.purge) console.log('The cluster is stopped and its data is deleted.');
      else console.log(`The cluster is stopped. Resume it with: ${folder.resumeCommand}`);
    });
}

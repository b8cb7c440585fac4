import { snapshots } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { terminalCaller } from '../terminal.ts';

export function addSnapshotCommand(program: Command): void {
  const snapshot = program
    .command('snapshot')
    .description("save or restore a cluster's objects")
    .addHelpText(
      'after',
      examples(
        'coracle snapshot save before.snapshot',
        'sudo coracle snapshot save --volumes seeded.snapshot',
        'coracle snapshot restore before.snapshot',
      ),
    );
  snapshot
    .command('save <file>')
    .description("write the objects and the cluster's keys to a file; images are not in it")
    .option('--volumes', "include the claims' data, and pause their pods while it is copied")
    .addOption(folderOption())
    .action(async (file: string, options: FolderOptions & { volumes?: boolean }) => {
      await (await snapshots()).saveSnapshot(folderOf(options), file, options, terminalCaller());
      console.log(`Saved ${file}. It holds the cluster's keys, so keep it private.`);
    });
  snapshot
    .command('restore <file>')
    .description("replace the cluster's objects with a snapshot's, and the claims' data if it has them, and start it")
    .addOption(folderOption())
    .action(async (file: string, options: FolderOptions) => {
      await (await snapshots()).restoreSnapshot(folderOf(options), file, terminalCaller());
      console.log(`Restored ${file}. The cluster is ready.`);
    });
}

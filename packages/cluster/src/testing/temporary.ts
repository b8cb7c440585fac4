import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { down } from '../down/down.ts';
import { DataFolder } from '../parts/folder/data-folder.ts';
import { removeTree } from '../parts/folder/erase.ts';
import { coracleCommand } from '../system/installation.ts';
import { runWhenOrphaned } from './reaper.ts';

export interface TemporaryFolder {
  folder: DataFolder;
  /** Stops the cluster in it and deletes it. That also happens if this process ends first, however it ends. */
  remove(): Promise<void>;
}

export function temporaryFolder(): TemporaryFolder {
  const folder = new DataFolder(mkdtempSync(join(tmpdir(), 'coracle-')), { isTemporary: true });
  const callOff = runWhenOrphaned(coracleCommand('down', '--now', '--purge', `--dir=${folder.root}`));
  return {
    folder,
    async remove() {
      await down(folder, { now: true, purge: true });
      // The folder itself was made here, so what a test has put in it goes too.
      removeTree(folder.root);
      await callOff();
    },
  };
}

import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packFiles } from '../packages/cluster/src/parts/images/build.ts';
import { dockerFilesOf } from '../test/cluster/images.fixture.ts';
import { tool } from '../test/support/commands.ts';
import { secondsFor } from './processes.ts';
import type { Figures } from './report.ts';
import { startCoracle } from './systems.ts';

const megabyteFile = (path: string) => ({ path, content: randomBytes(1e6) });

/** containerd deletes what it no longer needs a moment after a load. */
async function megabytesOnDisk(dir: string): Promise<number> {
  await sleep(2000);
  return Number.parseInt(await tool('du')(['--summarize', '--block-size=1', dir]), 10) / 1e6;
}

/** An edit of 1 MB on a base of 100 MB, with two nodes. The archive is as Docker 24 saves it, with no name that is a layer's checksum. */
export async function measureImages(): Promise<Figures> {
  const scratch = mkdtempSync(join(tmpdir(), 'coracle-bench-'));
  const base = await packFiles(Array.from({ length: 100 }, (_, index) => megabyteFile(`lib/${index}`)));
  const system = await startCoracle('--nodes=2');
  const figures: Figures = {};
  try {
    for (const work of ['First load of 101 MB', 'Load with a changed layer of 1 MB']) {
      const archive = join(scratch, 'app.tar');
      const files = dockerFilesOf([base, await packFiles([megabyteFile('app')])]);
      writeFileSync(archive, await packFiles(files), { flush: true });
      const before = await megabytesOnDisk(system.dir);
      figures[`${work} (s)`] = await secondsFor(() => system.coracle(['image', 'load', archive]));
      figures[`${work}: the folder's growth (MB)`] = (await megabytesOnDisk(system.dir)) - before;
    }
    return figures;
  } finally {
    await system.stop();
    rmSync(scratch, { recursive: true });
  }
}

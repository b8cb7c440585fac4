// The suite's clusters live on a file system of its own, so that it can be filled without harm to anyone else.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hasCode } from '../../../packages/cluster/src/system/cluster-error.ts';
import { tool } from '../../support/commands.ts';
import { eventually } from '../../support/waiting.ts';
import type { Heal } from './partitions.ts';

const DISK_BYTES = 4 * 2 ** 30;
const SLACK_BYTES = 2 ** 20;
const disk = process.env.CORACLE_FAULT_DISK;

export const hasOwnDisk = disk !== undefined;

/** Runs this program again, with its temporary folders on a tmpfs that no other process sees. Returns its exit code. */
export function repeatOnOwnDisk(): number {
  const folder = mkdtempSync(join(tmpdir(), 'faults-'));
  const mount = [
    'unshare',
    '--mount',
    'sh',
    '-c',
    `mount -t tmpfs -o size=${DISK_BYTES} faults "$TMPDIR" && exec "$@"`,
    'sh',
  ];
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, TMPDIR: folder, CORACLE_FAULT_DISK: folder };
  const { status } = spawnSync('setpriv', ['--pdeathsig', 'TERM', ...mount, ...again], { env, stdio: 'inherit' });
  rmdirSync(folder);
  return status ?? 1;
}

/** Shrinks the disk to little more than it holds, which costs no memory, and then writes until nothing is left. */
export async function fillDisk(): Promise<Heal> {
  if (!disk) throw new Error('The suite has no disk of its own to fill. Use: npm run faults');
  const resize = (bytes: number) => tool('mount')(['-o', `remount,size=${bytes}`, disk]);
  await eventually(() => {
    const { blocks, bfree, bsize } = statfsSync(disk);
    return resize((blocks - bfree) * bsize + SLACK_BYTES);
  });
  const filler = join(disk, 'filler');
  try {
    while (true) writeFileSync(filler, Buffer.alloc(SLACK_BYTES), { flag: 'a' });
  } catch (error) {
    if (!hasCode(error, 'ENOSPC')) throw error;
  }
  return () => resize(DISK_BYTES).then(() => rmSync(filler));
}

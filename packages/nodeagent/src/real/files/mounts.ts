import { mkdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { runProgram } from '../../system/programs.ts';

/** Whether `path` is `folder` or lies below it, going by the names alone. */
export const isWithin = (folder: string, path: string) => path === folder || path.startsWith(`${folder}/`);

/** Oldest first. */
export function mountTable(): { point: string; type: string; isReadOnly: boolean }[] {
  const decode = (text: string) =>
    text.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  return readFileSync('/proc/self/mountinfo', 'utf8')
    .split('\n')
    .map((line) => {
      const [, , , , point = '', options = '', ...rest] = line.split(' ');
      return { point: decode(point), type: rest[rest.indexOf('-') + 1] ?? '', isReadOnly: options.startsWith('ro') };
    });
}

/** The mount points at or below a path that has no symbolic links in it, newest first. */
export function mountsUnder(path: string): string[] {
  return mountTable()
    .map(({ point }) => point)
    .filter((point) => isWithin(path, point))
    .reverse();
}

export async function mountMemory(path: string, options: string): Promise<void> {
  if (mountsUnder(path).includes(path)) return;
  mkdirSync(path, { recursive: true });
  await runProgram('mount', ['-t', 'tmpfs', '-o', options, 'tmpfs', path]);
}

export async function unmountAll(path: string): Promise<void> {
  for (const point of mountsUnder(path)) await runProgram('umount', ['--no-canonicalize', '--lazy', point]);
  const [left] = mountsUnder(path);
  if (left) throw new Error(`${left} is still mounted`);
}

/** Never deletes through a mount: what is mounted there may be a user's data. */
export async function unmountAndRemove(path: string): Promise<void> {
  await unmountAll(path);
  await rm(path, { recursive: true, force: true });
}

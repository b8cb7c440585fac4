import { readFileSync } from 'node:fs';

/** Empty if the kernel has no such file, or the cgroup or process has gone meanwhile. */
export function readKernelFile(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ENODEV', 'ESRCH', 'EINVAL'].includes((error as NodeJS.ErrnoException).code ?? '')) return '';
    throw error;
  }
}

/** The lines of the form `name 12` or `Name: 12 kB`. */
export function parseFigures(text: string): Partial<Record<string, number>> {
  return Object.fromEntries([...text.matchAll(/^(\w+):? +(\d+)/gm)].map(([, name, value]) => [name, Number(value)]));
}

export const divide = (value: number | undefined, by: number) => (value === undefined ? undefined : value / by);

/** Linux counts CPU time in hundredths of a second wherever it speaks of ticks. */
export const TICKS_PER_SECOND = 100;

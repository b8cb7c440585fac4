import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import type { DataFolder } from '../folder/data-folder.ts';
import { listIfPresent } from '../system/files.ts';

const tailBytes = 256 * 1024;

/** `nodeagent/node-1` logs to `logs/nodeagent.node-1.log`. */
export function logFile(folder: DataFolder, name: string): string {
  return folder.path('logs', `${name.replace('/', '.')}.log`);
}

/** The components that have a log, running or not. */
export function loggedComponents(folder: DataFolder): string[] {
  return listIfPresent(folder.path('logs'))
    .filter((file) => file.endsWith('.log'))
    .map((file) => file.slice(0, -'.log'.length).replace('.', '/'));
}

export function lastLogLines(folder: DataFolder, name: string, count: number): string[] {
  if (!existsSync(logFile(folder, name))) return [];
  const file = openSync(logFile(folder, name), 'r');
  try {
    const tail = Buffer.alloc(tailBytes);
    const length = readSync(file, tail, 0, tailBytes, Math.max(0, fstatSync(file).size - tailBytes));
    return tail.toString('utf8', 0, length).split('\n').filter(Boolean).slice(-count);
  } finally {
    closeSync(file);
  }
}

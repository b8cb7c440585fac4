import { existsSync, readdirSync, renameSync, statSync, watch } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pause } from '@coracle/client';
import { Bell } from '../timing.ts';

export interface LogLimits {
  maxBytes: number;
  /** The current file included. */
  maxFiles: number;
}

/** The size of a log that keeps growing is checked this often. A quiet log costs nothing. */
const checkInterval = 1000;

/** Rotates a running container's log until the signal aborts. */
export async function rotateLog(path: string, limits: LogLimits, reopen: () => Promise<void>, signal: AbortSignal) {
  while (!signal.aborted) {
    // The agent may have died between renaming the file and asking for a new one.
    if (!existsSync(path)) await reopen();
    const written = new Bell();
    const watcher = watch(path, written.ring).on('error', written.ring);
    const isFull = statSync(path).size >= limits.maxBytes;
    if (!isFull) await written.wait(signal);
    watcher.close();
    if (isFull) await rotate(path, limits, reopen);
    await pause(checkInterval, signal);
  }
}

async function rotate(path: string, { maxFiles }: LogLimits, reopen: () => Promise<void>): Promise<void> {
  const rotated = `${path}.${new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`;
  renameSync(path, rotated);
  try {
    await reopen();
  } catch (error) {
    // The container has just exited, and its last lines belong under the usual name.
    if (!existsSync(path)) renameSync(rotated, path);
    throw error;
  }
  for (const old of rotatedLogs(path)
    .reverse()
    .slice(maxFiles - 1))
    await rm(old, { force: true });
}

/** Oldest first. */
export function rotatedLogs(path: string): string[] {
  const names = existsSync(dirname(path)) ? readdirSync(dirname(path)) : [];
  return names
    .filter((name) => name.startsWith(`${basename(path)}.`))
    .sort()
    .map((name) => join(dirname(path), name));
}

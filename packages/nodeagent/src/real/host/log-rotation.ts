import { existsSync, type FSWatcher, readdirSync, renameSync, statSync, watch } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pause } from '@coracle/client';
import { Wakeup } from '../../system/timing.ts';

export interface LogLimits {
  maxBytes: number;
  /** The current file included. */
  maxFiles: number;
}

/** A log that grows is looked at within these times: the sooner it will be full, the sooner. */
const [MIN_PAUSE_MS, MAX_PAUSE_MS] = [5, 100];

/** Rotates a running container's log until the signal aborts. A quiet log costs nothing. */
export async function rotateLog(path: string, limits: LogLimits, reopen: () => Promise<void>, signal: AbortSignal) {
  let last = { size: 0, at: performance.now() };
  while (!signal.aborted) {
    // The agent may have died between renaming the file and asking for a new one.
    if (!existsSync(path)) await reopen();
    const now = { size: statSync(path).size, at: performance.now() };
    if (now.size >= limits.maxBytes) {
      await rotate(path, limits, reopen);
      now.size = 0;
    } else if (now.size === last.size) {
      await untilGrown(path, now.size, signal);
      now.at = performance.now();
    } else {
      const untilFull = ((limits.maxBytes - now.size) * (now.at - last.at)) / (now.size - last.size);
      await pause(Math.min(untilFull / 2, MAX_PAUSE_MS), signal);
    }
    await pause(MIN_PAUSE_MS, signal);
    last = now;
  }
}

async function untilGrown(path: string, size: number, signal: AbortSignal): Promise<void> {
  const written = new Wakeup();
  let watcher: FSWatcher;
  try {
    watcher = watch(path, written.notify).on('error', written.notify);
  } catch {
    // Pods draw on the same stock of inotify watches, and may have used it up.
    return void (await pause(MAX_PAUSE_MS, signal));
  }
  try {
    if (statSync(path).size === size) await written.wait(signal);
  } finally {
    watcher.close();
  }
}

async function rotate(path: string, limits: LogLimits, reopen: () => Promise<void>): Promise<void> {
  const rotated = `${path}.${new Date().toISOString().replace(/[-:Z]/g, '').replace('T', '-')}`;
  renameSync(path, rotated);
  try {
    await reopen();
  } catch (error) {
    // The container has just exited, and its last lines belong under the usual name.
    if (!existsSync(path)) renameSync(rotated, path);
    throw error;
  }
  await removeOldest(path, limits);
}

/** A flood makes each file overshoot its size, and then fewer are kept. The newest always stays. */
async function removeOldest(path: string, { maxBytes, maxFiles }: LogLimits): Promise<void> {
  let bytes = 0;
  for (const [age, file] of rotatedLogs(path).reverse().entries()) {
    bytes += statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    const isSurplus = age >= maxFiles - 1 || bytes > (maxFiles - 0.5) * maxBytes;
    if (age > 0 && isSurplus) await rm(file, { force: true });
  }
}

/** Oldest first. */
export function rotatedLogs(path: string): string[] {
  const names = existsSync(dirname(path)) ? readdirSync(dirname(path)) : [];
  return names
    .filter((name) => name.startsWith(`${basename(path)}.`))
    .sort()
    .map((name) => join(dirname(path), name));
}

import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { listIfPresent } from '../../system/files.ts';
import type { DataFolder } from '../folder/data-folder.ts';

const TAIL_BYTES = 256 * 1024;
const MAX_LOG_BYTES = 10_000_000;
const CHECK_SECONDS = 5;
/** For a log that has not grown since the last check. Each check runs two programs, which is much for an idle cluster. */
const QUIET_CHECK_SECONDS = 30;

/** `nodeagent/node-1` logs to `logs/nodeagent.node-1.log`. */
export function logFile(folder: DataFolder, name: string): string {
  return folder.path('logs', `${name.replace('/', '.')}.log`);
}

/**
 * The process writes straight to its file, so no other process's death or delay can hold it up. A loop beside it, which
 * ends at its next check once the process has, moves the last 10 MB of a larger file to `.old` and empties the file in
 * place. If the file cannot even be made, as on a full disk, the process runs without one. Whatever root's umask is, the
 * folder's owner can read both.
 */
const loggingScript = `
log=$1; shift
rotate() {
  log_size_before=$log_size log_size=0
  [ ! -f "$log" ] || log_size=$(wc -c <"$log")
  [ "$log_size" -gt ${MAX_LOG_BYTES} ] || return 0
  (umask 022; tail -c ${MAX_LOG_BYTES} "$log" >"$log.old")
  true >"$log"
}
rotate
log_pause=${CHECK_SECONDS}
while sleep $log_pause && kill -0 $$; do
  rotate
  if [ "$log_size" = "$log_size_before" ]; then log_pause=${QUIET_CHECK_SECONDS}; else log_pause=${CHECK_SECONDS}; fi
done &
(umask 022; true >>"$log") || log=/dev/null
exec "$@" >>"$log" 2>&1`;

/** The start of a command line that runs a program, in its own place, with its output in the component's log. */
export function withLog(folder: DataFolder, name: string): string[] {
  return ['/bin/sh', '-c', loggingScript, 'log-rotation', logFile(folder, name)];
}

/** The components that have a log, running or not. */
export function loggedComponents(folder: DataFolder): string[] {
  return listIfPresent(folder.path('logs'))
    .filter((file) => file.endsWith('.log'))
    .map((file) => file.slice(0, -'.log'.length).replace('.', '/'));
}

/** `from` is a size that the log once had, and leaves out what it held then. */
export function lastLogLines(folder: DataFolder, name: string, count: number, from = 0): string[] {
  if (!existsSync(logFile(folder, name))) return [];
  const file = openSync(logFile(folder, name), 'r');
  try {
    const tail = Buffer.alloc(TAIL_BYTES);
    const { size } = fstatSync(file);
    const length = readSync(file, tail, 0, TAIL_BYTES, Math.max(from > size ? 0 : from, size - TAIL_BYTES));
    return tail.toString('utf8', 0, length).split('\n').filter(Boolean).slice(-count);
  } finally {
    closeSync(file);
  }
}

import { chmodSync, closeSync, constants, fchownSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * If the folder of the logs belongs to a user, so does each log in it, and that user can read them while the node is
 * down. The runtime appends to a file that is there, so this may come before the container starts.
 */
export function giveLogToOwnerOf(logs: string, log: string): void {
  const { uid } = statSync(logs);
  if (uid === process.getuid?.()) return;
  for (const folder of [dirname(log), dirname(dirname(log))]) chmodSync(folder, 0o755);
  const descriptor = openSync(log, constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW, 0o640);
  try {
    fchownSync(descriptor, uid, -1);
  } finally {
    closeSync(descriptor);
  }
}

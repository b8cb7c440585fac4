import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';

/**
 * Runs `command` if this process ends in any way, SIGKILL included: a shell waits on a pipe that only this process
 * holds open. Returns the function that calls it off.
 */
export function runWhenOrphaned(command: readonly string[]): () => Promise<void> {
  const shell = spawn('/bin/sh', ['-c', 'read -r calledOff || exec "$@"', 'reaper', ...command], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exited = once(shell, 'exit');
  shell.unref();
  if (shell.stdin instanceof Socket) shell.stdin.unref();
  return async () => {
    shell.ref();
    if (shell.stdin.writable) shell.stdin.end('\n');
    await exited;
  };
}

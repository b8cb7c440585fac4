import { printable } from './terminal.ts';

const QUIET_MS = 1000;

/**
 * Shows the latest state of work that takes over a second, on standard error: on a terminal in one line that changes,
 * and in a log as a line every five seconds.
 */
export async function withProgress<T>(work: (report: (state: string) => void) => Promise<T>): Promise<T> {
  const { stderr } = process;
  const isLive = stderr.isTTY && process.env.TERM !== 'dumb';
  const began = performance.now();
  let state = 'Waiting for the cluster';
  let isShown = false;
  function show(): void {
    const line = `[${Math.round((performance.now() - began) / 1000)} s] ${printable(state)}`;
    stderr.write(isLive ? `\r\x1b[K${line.slice(0, (stderr.columns || 80) - 1)}` : `${line}\n`);
    isShown = true;
    timer = setTimeout(show, isLive ? 200 : 5000);
  }
  let timer = setTimeout(show, QUIET_MS);
  try {
    return await work((latest) => {
      state = latest;
    });
  } finally {
    clearTimeout(timer);
    if (isLive && isShown) stderr.write('\r\x1b[K');
  }
}

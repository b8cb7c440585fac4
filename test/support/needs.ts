import { findCniPlugins, findProgram } from '@coracle/cluster';
import { upstreamProgram } from './upstream.ts';

/** `root`, `nodes` (root and what runs containers), or the name of a program such as `kubectl`. */
export type Need = 'root' | 'nodes' | (string & {});

function isMet(need: Need): boolean {
  // `npm test` gives an ordinary user a user namespace, where the user only seems to be root.
  if (need === 'root') return process.getuid?.() === 0 && !process.env.CORACLE_TEST_ROOTLESS;
  if (need === 'nodes') return ['root', 'containerd', 'runc', 'nginx'].every(isMet) && !!findCniPlugins();
  return !!(upstreamProgram(need) ?? findProgram(need));
}

/** Skips the test, with the reason, if something is missing. In CI that is a failure instead. */
export function requireOrSkip(context: { skip(note: string): never }, ...needs: readonly Need[]): void {
  const missing = needs.filter((need) => !isMet(need));
  if (missing.length > 0) skipForLackOf(context, missing.join(' and ').replace('nodes', 'root, containerd and nginx'));
}

export function skipForLackOf(context: { skip(note: string): never }, what: string): never {
  if (process.env.CI) throw new Error(`This test needs ${what}, and CI skips nothing.`);
  return context.skip(`needs ${what}`);
}

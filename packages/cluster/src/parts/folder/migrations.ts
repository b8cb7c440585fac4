import type { ComponentFlags } from './config.ts';

const TOLERATION_FLAG = /^--default-toleration-seconds(?:=(.*))?$/;
const API_SERVER_TOLERATION_FLAGS = ['default-not-ready', 'default-unreachable', 'replica'];

/**
 * A stored cluster may give the controller manager `--default-toleration-seconds`, which set the time of every default
 * toleration. Three flags of the API server say the same.
 */
export function migrateFlags(flags: ComponentFlags): ComponentFlags {
  const stored = [...(flags['controller-manager'] ?? [])];
  const kept: string[] = [];
  let seconds: string | undefined;
  for (let word = stored.shift(); word !== undefined; word = stored.shift()) {
    const match = TOLERATION_FLAG.exec(word);
    if (match) seconds = match[1] ?? stored.shift();
    else kept.push(word);
  }
  if (seconds === undefined) return flags;
  const moved = API_SERVER_TOLERATION_FLAGS.map((name) => `--${name}-toleration-seconds=${seconds}`);
  return { ...flags, 'controller-manager': kept, apiserver: [...moved, ...(flags.apiserver ?? [])] };
}

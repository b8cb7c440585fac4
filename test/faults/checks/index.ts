import type { History } from '../history.ts';
import { checkConverged, checkQuiet } from './converged.ts';
import { checkLinearizable } from './linearizable.ts';
import { checkNoRevival } from './runs.ts';
import { checkUnique } from './unique.ts';
import { checkVolumes } from './volumes.ts';
import { checkWatches } from './watches.ts';

/** Each gives a sentence for every violation that it finds. */
export const checks = {
  linearizable: checkLinearizable,
  watches: checkWatches,
  unique: checkUnique,
  converged: checkConverged,
  'no-revival': checkNoRevival,
  volumes: checkVolumes,
  quiet: checkQuiet,
};

export type CheckName = keyof typeof checks;

/** Each starts with the name of its check. */
export function violationsIn(history: History): string[] {
  return Object.entries(checks).flatMap(([name, check]) => check(history).map((violation) => `${name}: ${violation}`));
}

import type { Environment, EventRecorder } from '@coracle/client';
import type { State } from '../observe.ts';
import type { PlacementReporter } from './placements.ts';

/**
 * What carrying out one decision needs. An action changes the state before its first `await`: the next decision is
 * made right then.
 */
export interface AttemptContext extends Environment, State {
  readonly events: EventRecorder;
  readonly placements: PlacementReporter;
  /** Those of the pod's previous attempt. A late "Unschedulable" must not land on a bound pod. */
  readonly earlierWrites: Promise<void> | undefined;
}

import type { Controller, Environment, EventRecorder } from '@coracle/client';
import type { Settings } from './flags.ts';

/** What a controller is made from. */
export interface Context extends Environment {
  readonly settings: Settings;
  readonly events: EventRecorder;
  /** Makes something that several controllers use, such as an index, only once. */
  shared<T>(make: (context: Context) => T): T;
}

export type Reconciler = Omit<Controller, 'name'>;

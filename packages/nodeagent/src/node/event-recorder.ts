import { type Environment, EventRecorder } from '@coracle/client';
import type { StartRush } from '../system/start-rush.ts';

/** Drops news of what went well while `allowNormalEvent` says no, and holds it in a rush. Warnings go out at once. */
export class NodeEventRecorder extends EventRecorder {
  readonly #allowNormalEvent: () => boolean;
  readonly #rush: StartRush | undefined;

  constructor(environment: Environment, host: string, allowNormalEvent = () => true, rush?: StartRush) {
    super(environment, { component: 'kubelet', host });
    this.#allowNormalEvent = allowNormalEvent;
    this.#rush = rush;
  }

  protected override whenDue(type: string, send: () => void): void {
    const lull = type === 'Normal' && this.#rush?.lull();
    if (lull) void lull.then(send);
    else send();
  }

  override normal(...event: Parameters<EventRecorder['normal']>): void {
    if (this.#allowNormalEvent()) super.normal(...event);
  }
}

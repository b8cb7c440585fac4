import { type Environment, EventRecorder } from '@coracle/client';

/** Drops news of what went well while `allowNormalEvent` says no. Warnings always go out. */
export class NodeEventRecorder extends EventRecorder {
  readonly #allowNormalEvent: () => boolean;

  constructor(environment: Environment, host: string, allowNormalEvent = () => true) {
    super(environment, { component: 'kubelet', host });
    this.#allowNormalEvent = allowNormalEvent;
  }

  override normal(...event: Parameters<EventRecorder['normal']>): void {
    if (this.#allowNormalEvent()) super.normal(...event);
  }
}

import { type Environment, EventRecorder } from '@coracle/client';

/** Drops news of what went well once its ration is spent. Warnings always go out. */
export class RationedEvents extends EventRecorder {
  readonly #mayAnnounce: () => boolean;

  constructor(environment: Environment, host: string, mayAnnounce = () => true) {
    super(environment, { component: 'kubelet', host });
    this.#mayAnnounce = mayAnnounce;
  }

  override normal(...event: Parameters<EventRecorder['normal']>): void {
    if (this.#mayAnnounce()) super.normal(...event);
  }
}

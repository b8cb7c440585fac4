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

/** Says yes `burst` times at once, and `perSecond` times a second in the long run. */
export function ration(perSecond: number, burst: number): () => boolean {
  let [left, countedAt] = [burst, performance.now()];
  return () => {
    const now = performance.now();
    left = Math.min(burst, left + ((now - countedAt) / 1000) * perSecond);
    countedAt = now;
    if (left < 1) return false;
    left--;
    return true;
  };
}

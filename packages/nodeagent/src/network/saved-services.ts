import { type EndpointSlice, EndpointSlices, peerGroupListedBy, type Service, Services } from '@coracle/api';
import { type Cache, cacheOf, type Environment, pause } from '@coracle/client';
import type { Checkpoint, Checkpoints } from '../system/checkpoints.ts';
import { Wakeup } from '../system/timing.ts';
import { listerOver, type ServiceLister } from './service-lister.ts';

const MIN_PAUSE_MS = 100;
/** The pause after a write is this many times as long as the write, so that a large cluster costs no greater share. */
const PAUSE_FACTOR = 100;

/**
 * The Services as the last agent knew them, for DNS and containers' variables until the API server has been heard from.
 * No rule is made from them: the kernel's own are at least as new.
 */
export class SavedServices {
  /** Absent if there is no checkpoint, and once the informers have their lists. */
  copy: { services: Cache<Service>; lister: ServiceLister } | undefined;
  readonly #checkpoint: Checkpoint<{ services: Service[]; slices: EndpointSlice[] }>;

  constructor(checkpoints: Checkpoints) {
    this.#checkpoint = checkpoints.ofNode('services');
    const saved = this.#checkpoint.read();
    if (!saved) return;
    const services = cacheOf(saved.services);
    this.copy = { services, lister: listerOver(services, cacheOf(saved.slices)) };
  }

  /** Answers from the copy for as long as there is one. */
  before(live: ServiceLister): ServiceLister {
    const current = () => this.copy?.lister ?? live;
    return {
      service: (namespace, name) => current().service(namespace, name),
      servicesIn: (namespace) => current().servicesIn(namespace),
      slicesOf: (service) => current().slicesOf(service),
      servicesAt: (address) => current().servicesAt(address),
    };
  }

  /** Keeps the checkpoint up to date for the next agent, until the signal aborts. */
  async run({ informers, signal }: Environment): Promise<void> {
    const [services, slices] = [informers.of(Services), informers.of(EndpointSlices)];
    await Promise.all([services.synced, slices.synced]);
    if (signal.aborted) return;
    this.copy = undefined;
    const changed = new Wakeup();
    services.subscribe(changed.notify);
    slices.subscribe(({ object }) => peerGroupListedBy(object) || changed.notify());
    for (await changed.wait(signal); !signal.aborted; await changed.wait(signal)) {
      const began = performance.now();
      const ofServices = slices.list().filter((slice) => !peerGroupListedBy(slice));
      this.#checkpoint.write({ services: services.list().map(unannotated), slices: ofServices.map(unannotated) });
      await pause(Math.max(MIN_PAUSE_MS, PAUSE_FACTOR * (performance.now() - began)), signal);
    }
  }
}

function unannotated<T extends Service | EndpointSlice>(object: T): T {
  return { ...object, metadata: { ...object.metadata, annotations: undefined } };
}

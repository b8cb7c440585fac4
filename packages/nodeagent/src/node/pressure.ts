import { type Pod, qosClass, tolerates } from '@coracle/api';
import type { NodeResource } from '../model/host.ts';
import { type Explanation, isCritical } from '../model/pod.ts';

export type Pressure = 'MemoryPressure' | 'DiskPressure' | 'PIDPressure';

const PRESSURE_OF: Record<NodeResource, Pressure> = {
  memory: 'MemoryPressure',
  'ephemeral-storage': 'DiskPressure',
  inodes: 'DiskPressure',
  pids: 'PIDPressure',
};

/** The node's pressure conditions. Each outlasts its shortage, or an evicted pod's successor would come right back. */
export class PressureConditions {
  current: readonly Pressure[] = [];
  readonly #transitionPeriod: number;
  readonly #lastSeen = new Map<Pressure, number>();

  constructor(transitionPeriod: number) {
    this.#transitionPeriod = transitionPeriod;
  }

  /** Returns whether the conditions have changed. */
  observe(shortages: readonly NodeResource[], now: number): boolean {
    for (const resource of shortages) this.#lastSeen.set(PRESSURE_OF[resource], now);
    const before = this.current.join();
    this.current = [...this.#lastSeen].flatMap(([type, at]) => (now - at <= this.#transitionPeriod ? type : []));
    return this.current.join() !== before;
  }
}

/** Short of memory alone, a node turns away only BestEffort pods. Under any other pressure it turns away all. */
export function rejectionUnder(pressures: readonly Pressure[], pod: Pod): Explanation | undefined {
  if (pressures.length === 0 || isCritical(pod)) return undefined;
  const taint = { key: 'node.kubernetes.io/memory-pressure', effect: 'NoSchedule' };
  const bearsIt = qosClass(pod.spec) !== 'BestEffort' || pod.spec.tolerations?.some((each) => tolerates(each, taint));
  if (bearsIt && pressures.every((type) => type === 'MemoryPressure')) return undefined;
  return { reason: 'Evicted', message: `The node had condition: [${pressures.join(' ')}]. ` };
}

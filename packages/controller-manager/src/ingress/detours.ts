// An address outside the cluster's ranges may still lead to a pod: a node port, a host port, an external IP, or a cluster
// IP from a further ServiceCIDR. The pod would see the proxy as the source, and its NetworkPolicy would admit it.
import { type KubeObject, type Node, Nodes, type Pod, Pods, type Service, Services } from '@coracle/api';
import { type Change, type Informers, onChange, type Trigger } from '@coracle/client';

/** A node port or a host port is `:PORT`. */
function entrancesOfService({ spec: { clusterIP, externalIPs = [], ports = [] } }: Service): string[] {
  return ports.flatMap(({ port, nodePort }) => [
    ...[clusterIP, ...externalIPs].map((address) => `${address}:${port}`),
    ...(nodePort ? [`:${nodePort}`] : []),
  ]);
}

function entrancesOfPod({ spec: { hostNetwork, containers, initContainers = [] } }: Pod): string[] {
  const ports = hostNetwork ? [] : [...containers, ...initContainers].flatMap(({ ports = [] }) => ports);
  return ports.flatMap(({ hostPort }) => (hostPort ? `:${hostPort}` : []));
}

const addressesOf = ({ status: { addresses = [] } }: Node) => addresses.map(({ address }) => address);

export class Detours {
  readonly #informers: Informers;
  /** Made for the first endpoint outside the cluster's ranges. Most clusters have none. */
  #ownersAt: ((address: string, port: number) => KubeObject[]) | undefined;

  constructor(informers: Informers) {
    this.#informers = informers;
  }

  leadsElsewhere(namespace: string, address: string, port: number): boolean {
    this.#ownersAt ??= this.#index();
    return this.#ownersAt(address, port).some(({ metadata }) => metadata.namespace !== namespace);
  }

  /** They wake `key` when an earlier answer may have changed. */
  triggers(key: string): Trigger[] {
    const ifMoved =
      <T>(entrancesOf: (object: T) => string[]) =>
      ({ type, object, previous = object }: Change<T>) => {
        if (!this.#ownersAt) return [];
        const before = type === 'modified' ? entrancesOf(previous) : [];
        return `${before}` === `${entrancesOf(object)}` ? [] : [key];
      };
    return [
      onChange(this.#informers.of(Services), ifMoved(entrancesOfService)),
      onChange(this.#informers.of(Pods), ifMoved(entrancesOfPod)),
      onChange(this.#informers.of(Nodes), ifMoved(addressesOf)),
    ];
  }

  #index() {
    const servicesAt = this.#informers.of(Services).index(entrancesOfService);
    const podsAt = this.#informers.of(Pods).index(entrancesOfPod);
    const nodesAt = this.#informers.of(Nodes).index(addressesOf);
    return (address: string, port: number): KubeObject[] => [
      ...servicesAt(`${address}:${port}`),
      ...(nodesAt(address).length > 0 ? [...servicesAt(`:${port}`), ...podsAt(`:${port}`)] : []),
    ];
  }
}

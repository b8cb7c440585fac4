// A pod may get an address that the peer lists still give to an earlier pod, above all when a node has restarted and deals
// its addresses out anew. Every node would take it for that pod. Only its own node can tell, and holds its traffic back.
import { type EndpointSlice, equalJson, objectKey, type Pod, peerGroupListedBy } from '@coracle/api';
import type { Change } from '@coracle/client';

/** Which pods the lists take this node's addresses for. */
export class Listings {
  readonly #nodeName: string;
  readonly #bySlice = new Map<string, { address: string; uid: string | undefined }[]>();

  constructor(nodeName: string) {
    this.#nodeName = nodeName;
  }

  /** Returns whether this node's part of the lists has changed. */
  update({ type, object }: Change<EndpointSlice>): boolean {
    const key = objectKey(object.metadata);
    const endpoints = type !== 'deleted' && peerGroupListedBy(object) ? (object.endpoints ?? []) : [];
    const own = endpoints
      .filter(({ nodeName }) => nodeName === this.#nodeName)
      .map(({ addresses: [address = ''], targetRef }) => ({ address, uid: targetRef?.uid }));
    const before = this.#bySlice.get(key) ?? [];
    if (own.length > 0) this.#bySlice.set(key, own);
    else this.#bySlice.delete(key);
    return !equalJson(before, own);
  }

  /** The addresses of those `pods` that some list takes for another. */
  mistaken(pods: ReadonlyMap<string, Pod>): string[] {
    const all = [...this.#bySlice.values()].flat();
    return all.flatMap(({ address, uid }) =>
      pods.has(address) && pods.get(address)?.metadata.uid !== uid ? address : [],
    );
  }
}

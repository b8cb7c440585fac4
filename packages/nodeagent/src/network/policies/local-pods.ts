import { heldAddress, isPodTerminal, type Pod, parseIpv4 } from '@coracle/api';

/** Which of the node's pods has which address. The runtime knows that before a pod's status shows it. */
export class LocalPods {
  readonly byAddress = new Map<string, Pod>();
  readonly #addressOf = new Map<string, string>();

  /** On the runtime's word, which outranks any status. */
  place(pod: Pod, address: string): void {
    if (parseIpv4(address) === undefined || pod.spec.hostNetwork) return;
    this.#remove(pod);
    this.#remove(this.byAddress.get(address));
    this.byAddress.set(address, pod);
    this.#addressOf.set(pod.metadata.uid, address);
  }

  /** A pod that is deleted by force may run on for a while, so it stays until another gets its address. */
  update(pod: Pod): void {
    const address = this.#addressOf.get(pod.metadata.uid);
    const podIP = heldAddress(pod);
    if (isPodTerminal(pod)) this.#remove(pod);
    else if (address) this.byAddress.set(address, pod);
    else if (podIP && !this.byAddress.has(podIP)) this.place(pod, podIP);
  }

  isAt(pod: Pod, address: string): boolean {
    return this.#addressOf.get(pod.metadata.uid) === address;
  }

  #remove(pod: Pod | undefined): void {
    const uid = pod?.metadata.uid ?? '';
    this.byAddress.delete(this.#addressOf.get(uid) ?? '');
    this.#addressOf.delete(uid);
  }
}

/** A TCP socket that listens, or a UDP socket that is bound and not connected. */
export interface ListeningSocket {
  protocol: 'TCP' | 'UDP';
  /** `0.0.0.0` is every IPv4 address, `::` every IPv6 address, and `*` every address of both. */
  address: string;
  port: number;
  /** On the node's network, it belongs to a process outside the pod. */
  isForeign?: boolean;
}

/** What a node agent answers at `/sockets/NAMESPACE/POD`, and the API server passes on in `coracle.dev/v1`. */
export interface PodSockets {
  uid: string;
  sockets: ListeningSocket[];
  /** Some were left out, so a port that is missing here may be open all the same. */
  isPartial: boolean;
}

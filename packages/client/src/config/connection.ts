/** Where an API server is, and who to be there. */
export interface Connection {
  /** Replicas of one API server. Requests move to the next when one stops answering. */
  servers: string[];
  ca?: string | Buffer;
  cert?: string | Buffer;
  key?: string | Buffer;
  /** The name to expect in the server's certificate, if not the URL's. */
  serverName?: string;
  insecure?: boolean;
  /** Asked before each request, so that a token can be renewed. */
  token?: () => string | Promise<string>;
  impersonate?: { user: string; groups?: string[] };
  /** How many requests may be in flight, besides watches and Leases. By default 32. */
  requestsAtOnce?: number;
  /** Lets a hundred requests share a connection if the server has HTTP/2. Otherwise each takes a connection. */
  http2?: boolean;
  /** The context that this was read from, and the kubeconfig that defines it. */
  origin?: { context: string; file: string };
  /** The namespace that the kubeconfig's context names. */
  namespace?: string;
}

/** Where an API server is, and who to be there. */
export interface Connection {
  /** Replicas of one API server. Requests move to the next when one stops answering. */
  servers: string[];
  /** Any certificate of the server's chain will do, also its own. */
  ca?: string | Buffer;
  cert?: string | Buffer;
  key?: string | Buffer;
  /** The name to expect in the server's certificate, if not the URL's. */
  serverName?: string;
  insecure?: boolean;
  /** Asked before each request, so that a token can be renewed. */
  token?: () => string | Promise<string>;
  basicAuth?: { username: string; password: string };
  /**
   * Asked before each request, in place of `token`, `cert` and `key`. After a 401 it is given the credential that was
   * refused, and the request is sent once more with its answer.
   */
  credential?: (refused?: Credential) => Promise<Credential>;
  impersonate?: { user: string; uid?: string; groups?: string[]; extra?: Record<string, string[]> };
  /** The `http://`, `https://` or `socks5://` proxy through which to reach one of the servers, if any. */
  proxy?: (server: string) => string | undefined;
  /** How many requests may be in flight, besides watches and Leases. By default 32. */
  requestsAtOnce?: number;
  /** Lets a hundred requests share a connection if the server has HTTP/2. Otherwise each takes a connection. */
  http2?: boolean;
  /**
   * Lets writes that are made together share a request, if the server is Coracle's and allows a POST to
   * `/coracle/batch`. Each is still checked and answered by itself.
   */
  batchWrites?: boolean;
  /** The context that this was read from, and the kubeconfig that defines it. */
  origin?: { context: string; file: string };
  /** The namespace that the kubeconfig's context names. */
  namespace?: string;
}

export interface Credential {
  token?: string;
  cert?: string;
  key?: string;
}

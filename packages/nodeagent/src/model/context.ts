import type { Node, Pod, Service } from '@coracle/api';
import type { Cache, Client, EventRecorder, Log } from '@coracle/client';
import type { Host } from './host.ts';
import type { RegistryCredentials, Runtime, RuntimeInfo } from './runtime.ts';
import type { NodeSettings } from './settings.ts';
import type { SourceReader } from './sources.ts';

/** What the pods of one node share. */
export interface NodeContext {
  settings: NodeSettings;
  client: Client;
  events: EventRecorder;
  log: Log;
  signal: AbortSignal;
  runtime: Runtime;
  host: Host;
  monitor: {
    /** What the runtime last said of itself. */
    readonly info: RuntimeInfo;
    imagesChanged(): void;
  };
  images: {
    pull(image: string, credentials: readonly RegistryCredentials[], signal: AbortSignal): Promise<void>;
    callOff(why: string): void;
  };
  services: Pick<Cache<Service>, 'get' | 'inNamespace'>;
  /** Puts the pod's NetworkPolicies in force at its address. A simulated node has no traffic to confine. */
  confine?: ((pod: Pod, address: string, isNewAddress: boolean) => Promise<void>) | undefined;
  /** Why the image cannot be pulled, if a simulated container has been told so. */
  pullFailure?: ((pod: Pod, container: string, image: string) => string | undefined) | undefined;
  /** The Node object as last seen, or as it would be registered. */
  object(): Node;
}

/** What a step of one pod has to work with. */
export interface PodContext {
  node: NodeContext;
  /** As it was when the step was planned. */
  pod: Pod;
  sources: SourceReader;
  volumes: { pathOf(pod: Pod, name: string): Promise<string> };
  failedStarts: Set<string>;
  /** Aborts when the pod begins to end, to call off a pull or a postStart hook. */
  running: AbortSignal;
}

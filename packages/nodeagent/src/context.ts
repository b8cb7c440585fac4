import type { Node, Pod, Service } from '@coracle/api';
import type { Client, EventRecorder, Informer, Log } from '@coracle/client';
import type { PressureConditions } from './eviction/conditions.ts';
import type { EvictionSettings } from './eviction/thresholds.ts';
import type { Host } from './host/host.ts';
import type { ImagePuller } from './images/puller.ts';
import type { RuntimeMonitor } from './node/runtime-monitor.ts';
import type { NodeShutdown, ShutdownPaths } from './node/shutdown.ts';
import type { Runtime } from './runtime/runtime.ts';
import type { ClusterNames } from './spec/names.ts';
import type { PodVolumes } from './volumes/pod-volumes.ts';
import type { NodeSources, SourceReader } from './volumes/sources.ts';

export interface NodeSettings extends ClusterNames {
  name: string;
  ip: string;
  /** Of the agent's HTTPS server. 0 if there is none. */
  port: number;
  labels: Record<string, string>;
  taints: { key: string; value?: string; effect: string }[];
  maxPods: number;
  heartbeatInterval: number;
  eviction: EvictionSettings;
  shutdown?: ShutdownPaths;
}

/** What the pods of one node share. */
export interface NodeContext {
  settings: NodeSettings;
  client: Client;
  events: EventRecorder;
  log: Log;
  signal: AbortSignal;
  runtime: Runtime;
  monitor: RuntimeMonitor;
  shutdown: NodeShutdown;
  pressures: PressureConditions;
  host: Host;
  images: ImagePuller;
  sources: NodeSources;
  services: Informer<Service>;
  /** The Node object as last seen. */
  object(): Node;
}

/** What a step has to work with. */
export interface PodContext {
  node: NodeContext;
  /** As it was when the step was planned. */
  pod: Pod;
  sources: SourceReader;
  volumes: PodVolumes;
  failedStarts: Set<string>;
  /** Aborts when the pod begins to end, to call off a pull or a postStart hook. */
  running: AbortSignal;
}

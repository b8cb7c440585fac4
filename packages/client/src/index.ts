export type { Change, Index } from './cache.ts';
export { Client } from './client.ts';
export type { Connection } from './connection.ts';
export { type Controller, runController, type Turn } from './controller.ts';
export { type DiscoveredResource, type Discovery, discover, resourcesOf } from './discovery.ts';
export { createEnvironment, type Environment } from './environment.ts';
export { EventRecorder, type EventSubject } from './events.ts';
export { addFinalizer, removeFinalizer } from './finalizers.ts';
export { ConnectionError } from './http/transport.ts';
export { Informer, type InformerOptions } from './informer.ts';
export { Informers } from './informers.ts';
export { type KubeconfigOptions, loadKubeconfig, NoClusterError } from './kubeconfig.ts';
export { type Election, runAsLeader } from './leader-election.ts';
export type { Log } from './log.ts';
export { collectionPath, objectPath } from './paths.ts';
export type {
  ClientOptions,
  JsonPatchOperation,
  ListOptions,
  Selection,
  WatchEvent,
  WatchOptions,
  WriteOptions,
} from './requests.ts';
export { causeOf } from './requests.ts';
export { onChange, onOwned, type Trigger } from './triggers.ts';
export { backoff, childAbort, onAbort, pause, untilAborted } from './waiting.ts';
export { runningQueues, WorkQueue, type WorkQueueOptions } from './work-queue.ts';

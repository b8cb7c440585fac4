export { type Activity, busyWith, mayPass, pauseUnlessHurried, trackActivity } from './activity.ts';
export { type AdmissionHandler, admissionWebhook } from './admission-webhook.ts';
export type { Connection } from './config/connection.ts';
export { type KubeconfigOptions, loadKubeconfig, NoClusterError } from './config/kubeconfig.ts';
export { type Controller, runController, type Turn } from './controllers/controller.ts';
export { createEnvironment, type Environment } from './controllers/environment.ts';
export { EventRecorder, type EventSubject } from './controllers/events.ts';
export { addFinalizer, removeFinalizer } from './controllers/finalizers.ts';
export { type Election, runAsLeader } from './controllers/leader-election.ts';
export { onChange, onOwned, type Trigger } from './controllers/triggers.ts';
export { runningQueues, WorkQueue, type WorkQueueOptions } from './controllers/work-queue.ts';
export { sitOutOutage } from './http/outages.ts';
export { Semaphore } from './http/semaphore.ts';
export { ConnectionError } from './http/transport.ts';
export { type Cache, type Change, cacheOf, type Index } from './informers/cache.ts';
export { Informer, type InformerOptions } from './informers/informer.ts';
export { Informers } from './informers/informers.ts';
export type { Log } from './log.ts';
export { Client } from './rest/client.ts';
export { type DiscoveredResource, type Discovery, discover, resourcesOf } from './rest/discovery.ts';
export { NotServedError } from './rest/not-served.ts';
export { collectionPath, objectPath } from './rest/paths.ts';
export type {
  ClientOptions,
  JsonPatchOperation,
  ListOptions,
  Selection,
  WatchEvent,
  WatchOptions,
  WriteOptions,
} from './rest/requests.ts';
export { causeOf } from './rest/requests.ts';
export { createSettle, type Settle } from './settling.ts';
export { backoff, childAbort, onAbort, pause, untilAborted } from './waiting.ts';

// What `coracle/client` publishes.
export * from '@coracle/api';
export type { WatchEvent } from './index.ts';
export * from './index.ts';

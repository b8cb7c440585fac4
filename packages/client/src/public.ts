// What `coracle/client` publishes.
export * from '@coracle/api';
export * from './index.ts';

export type { Logger } from 'pino';
export { type ClientComponent, leaderFlags, runClientComponent, whileLeading } from './client-component.ts';
export { type FlagType, flagTypes, type HostPort } from './flag-types.ts';
export { type Flag, type Flags, type FlagValues, flag, optionalFlag, requiredFlag } from './flags.ts';
export { processMetrics } from './health.ts';
export { boundHeapGrowth, keepYoungHeapSmall, limitInlining } from './memory.ts';
export { announceStarted, type Component, runComponent } from './run.ts';
export { testingFlag } from './settle.ts';

export { type ClusterOptions, TestCluster, usualEtcdTimeout } from './cluster.ts';
export { attempt, coracleEntry, coracleTool, start, type Tool, tool } from './commands.ts';
export { clusterTest, scratchTest } from './fixtures.ts';
export { imageArchive, type TestImage } from './images.ts';
export { commandTest, leftovers, processesOf, sideBySide, suspend } from './machine.ts';
export { requireOrSkip, skipForLackOf } from './needs.ts';
export { type Registry, startRegistry } from './registry.ts';
export { eventually, fetchPage, until } from './waiting.ts';
export { startWebhook } from './webhook.ts';

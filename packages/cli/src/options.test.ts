import { afterEach, expect, test, vi } from 'vitest';
import { folderOf } from './options.ts';

afterEach(() => vi.unstubAllEnvs());

test('$CORACLE_DIR wins over a file that was found, but not over one that was typed and names a cluster', () => {
  vi.stubEnv('CORACLE_DIR', '/no/such/variable');
  const clusterFile = { keys: { dir: '/no/such/file' } };
  expect(folderOf({ clusterFile }).root).toBe('/no/such/variable');
  expect(folderOf({ clusterFile, config: 'team.yaml' }).root).toBe('/no/such/file');
  expect(folderOf({ clusterFile: { keys: {} }, config: 'team.yaml' }).root).toBe('/no/such/variable');
});

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readYaml } from '@coracle/api/yaml';
import { DataFolder, renderKubeconfig } from '@coracle/cluster';
import { afterEach, expect, vi } from 'vitest';
import { createProgram } from '../../packages/cli/src/program.ts';
import { mergeKubeconfig, unmergeKubeconfig } from '../../packages/cluster/src/parts/credentials/user-kubeconfig.ts';
import { forgetName, giveName } from '../../packages/cluster/src/parts/folder/names.ts';
import { commandTest as test } from '../support/index.ts';

afterEach(() => vi.unstubAllEnvs());

const kubeconfigOf = (name: string, port: number) =>
  renderKubeconfig({
    name,
    servers: [`https://127.0.0.1:${port}`],
    authorityCert: `authority ${port}`,
    user: name,
    credentials: { cert: 'cert', key: 'key' },
  });

/** The files of a cluster that the code under test reads. */
function furnish(folder: DataFolder, port = 1): DataFolder {
  mkdirSync(folder.root, { recursive: true });
  writeFileSync(folder.path('cluster.json'), '{}');
  writeFileSync(folder.kubeconfig, kubeconfigOf('coracle', port));
  return folder;
}

const contextsIn = (path: string) =>
  [...readYaml(readFileSync(path, 'utf8'))][0].value.contexts.map(({ name }) => name);

test('every command that takes --dir takes --name', () => {
  const all = (command) => [command, ...command.commands.flatMap(all)];
  const takes = (flag: string) => (command) => command.options.some(({ long }) => long === flag);
  const local = all(createProgram()).filter(takes('--dir'));
  expect(local.length).toBeGreaterThan(15);
  expect(local.filter((command) => !takes('--name')(command)).map((command) => command.name())).toEqual([]);
});

test.for(['', '..', '../x', 'a/b', 'Shop', '-a', '.elsewhere', 'a'.repeat(64)])('"%s" names no folder', (name) => {
  expect(() => DataFolder.named(name)).toThrow('cannot name a cluster');
});

test('a hint names the cluster as the user would', ({ scratch }) => {
  vi.stubEnv('XDG_STATE_HOME', scratch);
  vi.stubEnv('SUDO_UID', undefined);
  vi.stubEnv('CORACLE_DIR', undefined);
  expect(new DataFolder().command('up')).toBe('coracle up');
  expect(new DataFolder(join(scratch, 'coracle/shop')).command('up')).toBe('coracle up --name shop');
  expect(DataFolder.named('shop').command('join')).toBe(`coracle join --dir ${scratch}/coracle/shop`);
  expect(new DataFolder(join(scratch, 'shop')).command('up')).toBe(`coracle up --dir ${scratch}/shop`);
  vi.stubEnv('CORACLE_DIR', scratch);
  expect(new DataFolder().command('up')).toBe('coracle up --name default');
});

test('a folder elsewhere has its name until it is purged, and no other can take it', ({ scratch }) => {
  vi.stubEnv('XDG_STATE_HOME', scratch);
  const [first, second] = ['first', 'second'].map((name) => furnish(new DataFolder(join(scratch, name))));
  giveName(first.root, 'shop');
  expect([DataFolder.named('shop').root, first.contextName]).toEqual([first.root, 'coracle-shop']);
  expect(() => giveName(second.root, 'shop')).toThrow(`belongs to the cluster in ${first.root}`);
  expect(() => giveName(first.root, 'other')).toThrow('has the name shop');
  forgetName(first.root);
  expect([DataFolder.named('shop').root, first.name]).toEqual([join(scratch, 'coracle/shop'), undefined]);
});

test.for([
  { name: 'default', earlier: () => 'coracle' },
  { name: 'shop', earlier: ({ id }: DataFolder) => `coracle-shop-${id.slice(-4)}` },
])('the context that 0.1.0 merged for $name is renamed, or purged', ({ name, earlier }, { scratch }) => {
  vi.stubEnv('XDG_STATE_HOME', scratch);
  const [folder, path] = [furnish(DataFolder.named(name)), join(scratch, 'config')];
  writeFileSync(path, kubeconfigOf(earlier(folder), 1));
  mergeKubeconfig(folder, path);
  expect(contextsIn(path)).toEqual([`coracle-${name}`]);
  writeFileSync(path, kubeconfigOf(earlier(folder), 1));
  unmergeKubeconfig(folder, path);
  expect(readFileSync(path, 'utf8')).not.toContain('coracle');
});

test.for(['coracle', 'coracle-default'])('a purge leaves a context %s of another cluster', (name, { scratch }) => {
  vi.stubEnv('XDG_STATE_HOME', scratch);
  const path = join(scratch, 'config');
  writeFileSync(path, kubeconfigOf(name, 2));
  unmergeKubeconfig(furnish(new DataFolder()), path);
  expect(contextsIn(path)).toEqual([name]);
});

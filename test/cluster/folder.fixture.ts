import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type DataFolder, LocalCluster, requireConfig } from '@coracle/cluster';

/** Starts etcd and an API server, and nothing else. */
export const upBare = 'up --nodes 0 --without scheduler,controller-manager';

const askApi = (folder: DataFolder, method?: string, patch?: object) =>
  new LocalCluster(folder, requireConfig(folder)).askApi('/api/v1/namespaces/default', method, patch);

/** One write, which `stored` finds again. Returns whether it was acknowledged. */
export async function store(folder: DataFolder, word: string): Promise<boolean> {
  return (await askApi(folder, 'PATCH', { metadata: { annotations: { [word]: '' } } })).status === 200;
}

export async function stored(folder: DataFolder): Promise<string[]> {
  return Object.keys(JSON.parse((await askApi(folder)).body).metadata.annotations ?? {});
}

export function entriesIn(root: string, kind: 'isFile' | 'isDirectory' = 'isFile'): string[] {
  return readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry[kind]())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)))
    .sort();
}

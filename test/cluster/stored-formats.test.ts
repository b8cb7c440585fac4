// Each folder in `formats` holds what one format's release left: a stopped data folder, a snapshot of it, and some of
// its objects as clients saw them. None is ever edited. Their keys were made for this test alone, and their
// certificates last for ten years.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { DataFolder } from '@coracle/cluster';
import { describe, expect } from 'vitest';
import { eventually, requireOrSkip, commandTest as test, tool } from '../support/index.ts';

const formats = join(import.meta.dirname, 'formats');

describe.for(readdirSync(formats))('format %s', (format) => {
  const file = (name: string) => join(formats, format, name);
  const unpack = (into: string, member = '.') =>
    tool('tar')(['--extract', '--no-same-owner', `--file=${file('folder.tar.gz')}`, `--directory=${into}`, member]);

  /** The credentials are those that the old release handed out. */
  async function expectObjects({ kubeconfig }: DataFolder, scratch: string): Promise<void> {
    const server = await tool('kubectl')(
      `config view --kubeconfig=${kubeconfig} -o jsonpath={.clusters[0].cluster.server}`,
    );
    await unpack(scratch, './kubeconfig');
    const kubectl = tool('kubectl', [`--kubeconfig=${join(scratch, 'kubeconfig')}`, `--server=${server}`]);
    const found = JSON.parse(await kubectl(['get', '-o', 'json', '-f', file('objects.json')]));
    expect(found.items).toMatchObject(JSON.parse(readFileSync(file('objects.json'), 'utf8')).items);
    const rival = await kubectl.attempt('create service nodeport rival --tcp=80 --node-port=30080');
    expect(rival.stderr).toContain('already allocated');
    expect(await kubectl('get service kube-dns -n kube-system -o name')).toBe('service/kube-dns');
    // It would stand in the way of installing metrics-server.
    await eventually(async () => expect(await kubectl('get apiservices -o name')).not.toContain('metrics.k8s.io'));
  }

  test('the data folder opens whole', async ({ folder, coracle, scratch, skip }) => {
    requireOrSkip({ skip }, 'etcd', 'kubectl');
    await unpack(folder.root);
    await coracle('up');
    await expectObjects(folder, scratch);
  });

  test('the snapshot opens whole', async ({ folder, coracle, scratch, skip }) => {
    requireOrSkip({ skip }, 'etcd', 'etcdctl', 'kubectl');
    writeFileSync(join(scratch, 'snapshot'), gunzipSync(readFileSync(file('snapshot.gz'))));
    await coracle(['snapshot', 'restore', join(scratch, 'snapshot')]);
    await expectObjects(folder, scratch);
  });
});

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, Secrets } from '@coracle/api';
import { expect } from 'vitest';
import { stopProcess } from '../../packages/cluster/src/parts/supervisor/supervisor.ts';
import { idle, mount, podTest, shell } from '../pods/pods.fixture.ts';
import { eventually } from '../support/index.ts';
import { entriesIn } from './folder.fixture.ts';

const test = podTest({ nodes: 1, images: ['busybox:1.36'] }, ['etcdctl']);
const word = 'Rudder-and-oar-17';

test("a dump gives what it can as the cluster falls apart, and never a Secret's value or a key", async ({
  cluster,
  client,
  pods,
  namespace,
  scratch,
}) => {
  await client.create(Secrets, { metadata: { namespace, name: 'db' }, stringData: { word } });
  const kubeconfig = readFileSync(cluster.kubeconfig, 'utf8');
  await client.create(ConfigMaps, { metadata: { namespace, name: 'careless' }, data: { kubeconfig, copy: word } });
  const script = `echo "the word is $word"; cat /var/run/secrets/kubernetes.io/serviceaccount/token; echo
    [ -e /d/ran ] || { touch /d/ran; echo first run; exit 1; }; echo second run; ${idle}`;
  await pods.create('app', {
    automountServiceAccountToken: true,
    volumes: [{ name: 'd', emptyDir: {} }],
    containers: [shell('main', script, { envFrom: [{ secretRef: { name: 'db' } }], volumeMounts: [mount('d', '/d')] })],
  });
  await pods.create('stuck', { nodeSelector: { no: 'such' } });
  await pods.event('stuck', 'FailedScheduling');
  await pods.main('app', { restartCount: 1, ready: true });
  await eventually(async () => expect(await cluster.kubectl(namespace)('logs app')).toContain('second run'));
  writeFileSync(join(scratch, 'why.txt'), 'mine');

  async function dump(): Promise<Record<string, string>> {
    const root = /^Wrote (\S+)\./.exec(await cluster.coracle(`dump ${scratch}`))?.[1] ?? '';
    const files = Object.fromEntries(entriesIn(root).map((file) => [file, readFileSync(join(root, file), 'utf8')]));
    const leak = new RegExp(`${word}|${btoa(word)}|eyJhbGci|LS0tLS1CRUdJTi|PRIVATE KEY`);
    expect(Object.keys(files).filter((file) => leak.test(files[file] ?? ''))).toEqual([]);
    expect(files).toMatchObject({
      [`pods/${namespace}/app/main.log`]: expect.stringMatching(
        /^\S+ the word is \[redacted\]\n\S+ \[redacted\]\n\S+ second run\n$/,
      ),
      [`pods/${namespace}/app/main.previous.log`]: expect.stringContaining('first run'),
      'components/apiserver.log': expect.stringContaining('serving'),
      'status.json': expect.stringContaining('"components"'),
    });
    return files;
  }

  expect(await dump()).toMatchObject({
    'why.txt': expect.stringContaining('pod/stuck'),
    'events.txt': expect.stringMatching(/pod\/stuck +Warning +FailedScheduling/),
    'objects/secrets.yaml': expect.stringContaining("word: '[redacted]'"),
    'objects/configmaps.yaml': expect.stringContaining('name: careless'),
    'objects/storageclasses.storage.k8s.io.yaml': expect.stringContaining('name: local'),
  });
  await stopProcess(cluster.folder, 'apiserver');
  expect((await dump())['missing.txt']).toMatch(/^objects, Events and why: no answer/);
  await cluster.coracle('down --now');
  await dump();
  expect(readFileSync(join(scratch, 'why.txt'), 'utf8')).toBe('mine');
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, findCondition, Nodes } from '@coracle/api';
import { afterAll, describe } from 'vitest';
import { buildArchive, busyboxFiles } from '../../packages/cluster/src/parts/images/build.ts';
import { imageArchive } from '../support/images.ts';
import { eventually, type Registry, startRegistry, tool } from '../support/index.ts';
import { idle, mount, podTest, shell } from './pods.fixture.ts';

const write = (megabytes: number, file: string) => `head -c ${megabytes}000000 /dev/zero >${file}`;
const storing = (limit: string) => ({ resources: { limits: { memory: '64Mi', 'ephemeral-storage': limit } } });
const mounted = { volumeMounts: [mount('v', '/v')] };

describe.concurrent('limits', () => {
  let registry: Registry;
  afterAll(() => registry?.stop());
  const test = podTest(async () => {
    registry = await startRegistry();
    const nodeagent = ['--pod-max-pids=40', '--image-gc-threshold=100%', '--minimum-image-ttl-duration=0s'];
    return { nodes: 1, images: ['busybox:1.36'], registryMirror: registry.url, flags: { nodeagent } };
  }, ['docker-registry', 'skopeo']).concurrent;

  test.for([
    [
      'Usage of EmptyDir volume "v" exceeds the limit "1Mi". ',
      {
        volumes: [{ name: 'v', emptyDir: { sizeLimit: '1Mi' } }],
        containers: [shell('main', `${write(3, '/v/f')}; ${idle}`, mounted)],
      },
    ],
    [
      'Pod ephemeral local storage usage exceeds the total limit of containers 2Mi. ',
      {
        volumes: [{ name: 'v', emptyDir: {} }],
        containers: [shell('main', `${write(3, '/v/f')}; ${idle}`, { ...mounted, ...storing('2Mi') })],
      },
    ],
    [
      'Container main exceeded its local ephemeral storage limit "3Mi". ',
      {
        containers: [
          shell('main', `${write(2, '/tmp/f')}; yes ${'x'.repeat(99)} | head -c 1500000; ${idle}`, storing('3Mi')),
          shell('other', idle, storing('1Gi')),
        ],
      },
    ],
  ])('%s', async ([message, spec], { pods, expect }) => {
    await pods.create('within', { containers: [shell('main', `${write(1, '/tmp/f')}; ${idle}`, storing('2Mi'))] });
    await pods.ready('within');
    await pods.create('over', spec);
    expect((await pods.phase('over', 'Failed')).status).toMatchObject({ reason: 'Evicted', message });
    await pods.event('over', `Evicted: ${message}`);
    await pods.ready('within');
  });

  test('a pod cannot have more processes than its limit', async ({ pods, expect }) => {
    const script = '(for i in $(seq 60); do sleep 600 & done) 2>&1; true';
    expect((await pods.output('a', { containers: [shell('main', script)] })).join()).toContain("can't fork");
  });

  test('a pod whose emptyDir is deeper than a path can name is deleted', async ({ pods, kubectl }) => {
    const script = `cd /v; n=${'d'.repeat(200)}; mkdir $n; for i in $(seq 40); do mkdir t; mv $n t; mv t $n; done; touch ready; ${idle}`;
    await pods.create('a', { volumes: [{ name: 'v', emptyDir: {} }], containers: [shell('main', script, mounted)] });
    await pods.ready('a');
    await eventually(() => pods.exec('a', 'test -e /v/ready'));
    await kubectl('delete pod a --wait=false');
    await pods.gone('a');
  });

  test('a pod whose status is too large to store is deleted', async ({ pods, kubectl }) => {
    // A status repeats the image's name, in full and in the message.
    await pods.create('a', { containers: [shell('main', idle, { image: 'x'.repeat(900_000) })] });
    await pods.event('a', 'InspectFailed');
    await kubectl('delete pod a --wait=false');
    await pods.gone('a');
  });

  test('one key projected under thousands of names is refused before it is written', async ({
    pods,
    client,
    namespace,
  }) => {
    await client.create(ConfigMaps, { metadata: { namespace, name: 'c' }, data: { key: 'x'.repeat(100_000) } });
    const items = Array.from({ length: 2000 }, (_, index) => ({ key: 'key', path: `${index}` }));
    await pods.create('a', {
      volumes: [{ name: 'v', configMap: { name: 'c', items } }],
      containers: [shell('main', idle, mounted)],
    });
    await pods.event('a', 'more than 64 MiB');
  });

  test('a pulled image goes once it is unused, and a loaded one never', async ({
    pods,
    cluster,
    client,
    kubectl,
    scratch,
    expect,
  }) => {
    const images = async () =>
      (await client.get(Nodes, { name: 'node-1' })).status.images?.flatMap(({ names }) => names).join();
    const run = async (name: string, image: string) => {
      await pods.create(name, { containers: [shell('main', idle, { image, imagePullPolicy: 'Always' })] });
      await pods.ready(name);
    };
    await registry.push('nginx:1.27');
    await run('a', 'nginx:1.27');
    await eventually(async () => expect(await images()).toContain('nginx:1.27'));
    await kubectl('delete pod a');
    await eventually(async () => expect(await images()).not.toContain('nginx'));

    // Pulled, then loaded, then pulled again. The third image shows when the node has looked.
    await run('b', 'nginx:1.27');
    await cluster.coracle(['image', 'load', await imageArchive('nginx:1.27')]);
    await run('c', 'nginx:1.27');
    await kubectl('delete pod b c');
    const marker = {
      name: 'docker.io/library/marker:1',
      files: await busyboxFiles(),
      settings: { Env: ['PATH=/bin'] },
    };
    writeFileSync(join(scratch, 'marker'), await buildArchive([marker]));
    const target = `${registry.url.replace('http', 'docker')}/library/marker:1`;
    await tool('skopeo')(`--insecure-policy copy --dest-tls-verify=false oci-archive:${scratch}/marker ${target}`);
    await run('d', 'marker:1');
    await eventually(async () => expect(await images()).toContain('marker'));
    await kubectl('delete pod d');
    await eventually(async () => expect(await images()).not.toContain('marker'));
    expect(await images()).toMatch(/^(?=.*nginx:1.27)(?=.*busybox:1.36)(?=.*hello)/);
  });
});

describe.concurrent('pressure', () => {
  const test = podTest({
    nodes: 1,
    images: ['busybox:1.36'],
    flags: { nodeagent: ['--eviction-hard=memory.available<100%'] },
  });

  test('short of memory, a node evicts the pod that is far over its request and refuses BestEffort pods', async ({
    pods,
    client,
    expect,
  }) => {
    const holding = (request: string) => ({
      nodeName: 'node-1',
      volumes: [{ name: 'v', emptyDir: { medium: 'Memory' } }],
      containers: [
        shell('main', `${write(90, '/v/f')}; ${idle}`, {
          ...mounted,
          resources: { requests: { memory: request }, limits: { memory: '128Mi' } },
        }),
      ],
    });
    await pods.create('honest', holding('128Mi'));
    await pods.create('small', { nodeName: 'node-1' });
    await pods.create('greedy', holding('4Mi'));
    await pods.create('careless', { nodeName: 'node-1', containers: [shell('main', idle, { resources: {} })] });

    expect((await pods.phase('careless', 'Failed')).status.message).toContain('[MemoryPressure]');
    const { status } = await pods.phase('greedy', 'Failed');
    expect(status.message).toMatch(
      /^The node was low on resource: memory\. .* Container main was using \d+[KM]i, request is 4Mi/,
    );
    for (const name of ['honest', 'small']) await pods.ready(name);
    const node = await client.get(Nodes, { name: 'node-1' });
    expect(findCondition(node.status.conditions, 'MemoryPressure')?.status).toBe('True');
    expect(findCondition(node.status.conditions, 'PIDPressure')?.status).toBe('False');
  });
});

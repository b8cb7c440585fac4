import { type Draft, Events, isPodReady, type Pod, Pods } from '@coracle/api';
import { expect } from 'vitest';
import { type ClusterOptions, clusterTest, eventually, type TestCluster, until } from '../support/index.ts';

/** Ends at once on SIGTERM, which a bare `sleep` as process 1 would ignore. */
export const idle = 'trap "exit 0" TERM; sleep 600 & wait';

export function shell(name: string, script = idle, fields: object = {}) {
  const resources = { requests: { memory: '4Mi' }, limits: { memory: '64Mi' } };
  return { name, image: 'busybox:1.36', command: ['sh', '-c', script], resources, ...fields };
}

export const execProbe = (script: string, fields = {}) => ({
  exec: { command: ['sh', '-c', script] },
  periodSeconds: 1,
  timeoutSeconds: 20,
  ...fields,
});

export const mount = (name: string, mountPath: string, fields = {}) => ({ name, mountPath, ...fields });

export const mainStatus = (pod: Pod) => pod.status.containerStatuses?.[0];

/** The pods of one test's namespace. */
export function podsOf(cluster: Pick<TestCluster, 'client' | 'kubectl'>, namespace: string) {
  const { client } = cluster;
  const kubectl = cluster.kubectl(namespace);
  const get = (name: string) => client.get(Pods, { namespace, name });
  const matching = (name: string, check: (pod: Pod) => void) =>
    eventually(async () => {
      const pod = await get(name);
      check(pod);
      return pod;
    });
  const create = (name: string, spec: Draft<Pod['spec']>, metadata = {}) =>
    client.create(Pods, {
      metadata: { namespace, name, ...metadata },
      spec: { terminationGracePeriodSeconds: 1, containers: [shell('main')], ...spec },
    });
  const phase = (name: string, wanted: string) =>
    matching(name, ({ status }) => expect(status).toMatchObject({ phase: wanted }));
  return {
    get,
    create,
    phase,
    ready: (name: string) => matching(name, (pod) => expect(isPodReady(pod), JSON.stringify(pod.status)).toBe(true)),
    /** Waits until the status of the first container has these fields. */
    main: (name: string, fields: object) => matching(name, (pod) => expect(mainStatus(pod)).toMatchObject(fields)),
    gone: (name: string) => until(async () => !(await client.find(Pods, { namespace, name }))),
    exec: async (name: string, script: string) =>
      (await kubectl(['exec', name, '-c', 'main', '--', 'sh', '-c', script])).trim(),
    /** Runs a pod to its successful end, and returns the lines of its log. */
    async output(name: string, spec: Draft<Pod['spec']>, metadata = {}) {
      await create(name, { restartPolicy: 'Never', ...spec }, metadata);
      const { status } = await matching(name, (pod) =>
        expect(pod.status.phase, JSON.stringify(pod.status)).toMatch(/Succeeded|Failed/),
      );
      const log = await kubectl(['logs', name, '-c', 'main']);
      expect(status.phase, log).toBe('Succeeded');
      return log.trim().split('\n');
    },
    event: (name: string, text: string) =>
      eventually(async () => {
        const { items } = await client.list(Events, { namespace, fieldSelector: `involvedObject.name=${name}` });
        expect(items.map(({ reason, message }) => `${reason}: ${message}`).join('\n')).toContain(text);
      }),
  };
}

/** A `test` on a cluster with one real node. */
export function podTest(
  options: ClusterOptions | (() => Promise<ClusterOptions>) = { nodes: 1 },
  needs: string[] = [],
) {
  return clusterTest(options, ['nodes', 'kubectl', ...needs]).extend<{ pods: ReturnType<typeof podsOf> }>({
    pods: ({ cluster, namespace }, use) => use(podsOf(cluster, namespace)),
  });
}

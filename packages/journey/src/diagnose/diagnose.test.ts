// States that a real cluster passes through too quickly, or too seldom, for an end-to-end test.
import { execFileSync } from 'node:child_process';
import {
  Deployments,
  type KubeObject,
  Leases,
  Pods,
  ReplicaSets,
  type Resource,
  StatefulSets,
  timestamp,
} from '@coracle/api';
import { expect, test } from 'vitest';
import { command, type Diagnosis } from '../diagnosis.ts';
import { gatherFacts } from '../observe/facts.ts';
import { diagnose } from './diagnose.ts';
import { explainCredentials } from './request.ts';

const ago = (seconds: number) => timestamp(Date.now() - seconds * 1000);

function make(
  { apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>,
  name: string,
  fields: object,
  owner?: string,
  more = {},
) {
  const ownerReferences = owner && [{ uid: owner, controller: true }];
  const metadata = { name, uid: name, namespace: 'shop', creationTimestamp: ago(60), ownerReferences, ...more };
  return { apiVersion, kind, metadata, ...fields } as KubeObject;
}

function pod(name: string, status: object, { owner = 'new', container = {}, restartPolicy = 'Always' } = {}) {
  const spec = { nodeName: 'node', restartPolicy, containers: [{ name: 'main', image: 'web', ...container }] };
  return make(
    Pods,
    name,
    { spec, status: { containerStatuses: [{ name: 'main', restartCount: 0, ...status }] } },
    owner,
  );
}

const event = (uid: string, reason: string, message: string) =>
  make({ apiVersion: 'v1', kind: 'Event' }, reason, {
    involvedObject: { uid },
    reason,
    message,
    lastTimestamp: ago(1),
  });

const node = (status: string) =>
  make({ apiVersion: 'v1', kind: 'Node' }, 'node', { status: { conditions: [{ type: 'Ready', status }] } });

async function ask(subject: KubeObject, ...around: KubeObject[]) {
  const all = [node('True'), subject, ...around];
  const list = async (resource: Resource) => all.filter(({ kind }) => kind === resource.kind) as never;
  return diagnose(subject, await gatherFacts({ list }, 'shop'));
}

const crashing = {
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: { terminated: { exitCode: 137, startedAt: ago(9) } },
};
const creating = { state: { waiting: { reason: 'ContainerCreating' } } };
const deployment = make(Deployments, 'web', { spec: { replicas: 3 }, status: {} });
const set = (name: string, revision: string) =>
  make(ReplicaSets, name, { spec: { replicas: 1 }, status: {} }, 'web', {
    annotations: { 'deployment.kubernetes.io/revision': revision },
  });

test('pods stuck for one reason are one finding, which hides those that are merely on their way', async () => {
  const diagnosis = await ask(deployment, set('new', '1'), pod('a', creating), pod('b', crashing), pod('c', crashing));
  expect(diagnosis).toMatchObject({ stuck: true, step: 'container', findings: [{ pods: ['b', 'c'] }] });
});

test('the crashing pods of the revision being replaced do not make a rollout stuck', async () => {
  const diagnosis = await ask(
    deployment,
    set('old', '9'),
    set('new', '10'),
    pod('a', crashing, { owner: 'old' }),
    pod('b', creating),
  );
  expect(diagnosis).toMatchObject({ healthy: false, stuck: false, step: 'image' });
});

test('a container killed by its liveness probe is not blamed for its exit code', async () => {
  const { reason, message } = await ask(pod('a', crashing), event('a', 'Unhealthy', 'Liveness probe failed: timeout'));
  expect([reason, message]).toEqual(['ProbeFailed', expect.stringContaining('Liveness probe failed: timeout')]);
});

test('a failing readiness probe is on its way at first, and stuck once its allowance is over', async () => {
  const container = { readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 10, failureThreshold: 3 } };
  const failing = event('a', 'Unhealthy', 'Readiness probe failed: refused');
  const after = (seconds: number) =>
    ask(pod('a', { state: { running: { startedAt: ago(seconds) } } }, { container }), failing);
  expect([await after(5), await after(40)]).toMatchObject([
    { step: 'readiness', stuck: false },
    { step: 'readiness', stuck: true },
  ]);
});

test("a dead node outweighs the last word of its pods' status", async () => {
  expect(await ask(pod('a', crashing), node('Unknown'))).toMatchObject({ reason: 'NodeNotReady' });
});

const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1 };

test('a pause is not blamed for pods that have the template and crash', async () => {
  const paused = make(Deployments, 'web', { spec: { replicas: 1, paused: true }, status });
  expect(await ask(paused, set('new', '1'), pod('a', crashing))).toMatchObject({ reason: 'CrashLoopBackOff' });
});

test('a rollout past its deadline is stuck, however harmless its pods look', async () => {
  const conditions = [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }];
  const late = make(Deployments, 'web', {
    spec: { replicas: 1, progressDeadlineSeconds: 600 },
    status: { ...status, conditions },
  });
  const message = expect.stringContaining('no progress for over 600 s');
  expect(await ask(late, set('new', '1'), pod('a', creating))).toMatchObject({ stuck: true, step: 'image', message });
});

test('a StatefulSet whose mended template waits for a broken pod says to delete that pod', async () => {
  const db = make(StatefulSets, 'db', { spec: { replicas: 1 }, status: { replicas: 1, updateRevision: 'db-2' } });
  const { findings } = await ask(db, pod('db-0', crashing, { owner: 'db' }));
  expect(findings[0]?.commands?.[0]).toBe('kubectl -n shop delete pod/db-0');
});

test('a command that is not in the image is named once, without the layers of the runtime', async () => {
  const message = 'failed to create shim task: unable to start container process: exec: "/nope": not found: unknown';
  const lastState = { terminated: { exitCode: 128, reason: 'StartError', message } };
  expect(await ask(pod('a', { state: { waiting: { reason: 'RunContainerError' } }, lastState }))).toMatchObject({
    reason: 'StartError',
    message: 'The container main could not start: exec: "/nope": not found',
  });
});

test('a probe whose Events are gone is still the cause', async () => {
  const container = { readinessProbe: { tcpSocket: { port: 80 } } };
  const unready = pod('a', { state: { running: { startedAt: ago(7200) } } }, { container });
  expect(await ask(unready)).toMatchObject({ stuck: true, reason: 'ReadinessProbeFailed' });
});

test('another kind is as well as the workloads it owns, and then as its conditions', async () => {
  const conditions = [{ type: 'Ready', status: 'False', reason: 'NoDomain' }];
  const site = make({ apiVersion: 'example.com/v1', kind: 'Website' }, 'site', { status: { conditions } });
  const owned = make(Deployments, 'web', { spec: { replicas: 1 }, status }, 'site');
  expect(await ask(site, owned, set('new', '1'), pod('a', crashing))).toMatchObject({ reason: 'CrashLoopBackOff' });
  expect(await ask(site)).toMatchObject({
    stuck: true,
    step: 'controllers',
    message: expect.stringContaining('NoDomain'),
  });
  expect(await ask(node('Unknown'))).toMatchObject({ reason: 'NodeNotReady' });
});

test('a token that has expired is told from one that is wrong', async () => {
  const token = () => `head.${Buffer.from('{"exp":1000}').toString('base64url')}.signature`;
  expect(await explainCredentials({ servers: [], token }, 2_000_000)).toMatchObject({ reason: 'TokenExpired' });
  expect(await explainCredentials({ servers: [], token }, 500_000)).toMatchObject({ reason: 'BadToken' });
});

test('a suggested command keeps odd words whole in a shell', () => {
  const words = ["it's", '$HOME', 'a b', '`date`', ''];
  expect(execFileSync('sh', ['-c', command('printf', '%s|', ...words)]).toString()).toBe(`${words.join('|')}|`);
});

const condition = (type: string, status: string, more = {}) => ({ type, status, reason: 'Some', ...more });
const custom = (status?: object) =>
  make(
    { apiVersion: 'example.com/v1', kind: 'Thing' },
    'thing',
    { spec: { replicas: 2 }, ...(status && { status }) },
    undefined,
    { generation: 2 },
  );
const verdictOf = ({ healthy, stuck, unknown }: Diagnosis) =>
  healthy ? 'healthy' : stuck ? 'stuck' : unknown ? 'unknown' : 'waiting';
const route = (...conditions: object[]) => ({ parents: [{ parentRef: { name: 'edge' }, conditions }] });

test.for<[string, object | undefined]>([
  ['unknown', undefined],
  ['unknown', { url: 'http://a', conditions: [null, 7, condition('Curious', 'False')] }],
  ['unknown', { conditions: [condition('Degraded', 'False')] }],
  ['unknown', route()],
  [
    'healthy',
    { conditions: [condition('Ready', 'True'), condition('Progressing', 'False'), condition('Degraded', 'False')] },
  ],
  ['healthy', { conditions: [condition('Ready', 'True'), condition('LastBackupFailed', 'True')] }],
  ['healthy', { observedGeneration: '7f9c6', phase: 'Running' }],
  ['healthy', { phase: 'Ready', history: [{ conditions: [condition('Ready', 'False')] }] }],
  ['healthy', { readyReplicas: 2 }],
  ['healthy', route(condition('Accepted', 'True'), condition('ResolvedRefs', 'True'))],
  ['stuck', route(condition('Accepted', 'True'), condition('ResolvedRefs', 'False'))],
  [
    'stuck',
    {
      conditions: [condition('Programmed', 'True')],
      listeners: [{ name: 'https', conditions: [condition('Conflicted', 'True')] }],
    },
  ],
  ['stuck', { conditions: [condition('Ready', 'True'), condition('Synced', 'False')] }],
  ['stuck', { health: { status: 'Degraded' } }],
  ['waiting', { readyReplicas: 1 }],
  ['waiting', { conditions: [condition('Accepted', 'Unknown', { reason: 'Pending' })] }],
  ['waiting', { conditions: [condition('Ready', 'False', { reason: 'Creating' })] }],
  ['waiting', { observedGeneration: 1, conditions: [condition('Ready', 'True')] }],
  ['waiting', route(condition('ResolvedRefs', 'False', { observedGeneration: 1 }))],
])('an unknown kind is %s with the status %j', async ([verdict, status]) => {
  expect(verdictOf(await ask(custom(status)))).toBe(verdict);
});

test('a Warning makes an unknown kind stuck, and is only a note if its status says that it is well', async () => {
  const warning = { ...event('thing', 'SyncFailed', 'no such bucket'), type: 'Warning' };
  const message = expect.stringContaining('no such bucket');
  expect(await ask(custom(), warning)).toMatchObject({ stuck: true, message });
  expect(await ask(custom({ phase: 'Ready' }), warning)).toMatchObject({
    healthy: true,
    notes: [expect.anything(), message],
  });
});

test.for([
  [9, 'Healthy'],
  [12, 'HeartbeatOverdue'],
  // The node controller would have noticed by now, so it is a clock that is wrong.
  [3600, 'Healthy'],
] as const)('a Ready node whose last heartbeat is %i s old is %s', async ([seconds, reason]) => {
  const renewTime = new Date(Date.now() - seconds * 1000).toISOString();
  const lease = make(Leases, 'node', { spec: { renewTime, leaseDurationSeconds: 32 } });
  expect(await ask(node('True'), lease)).toMatchObject({ reason });
});

test("another Kubernetes' node and image get no command of Coracle's", async () => {
  const unpulled = pod('a', { state: { waiting: { reason: 'ErrImagePull', message: 'web: not found' } } });
  const diagnoses = [await ask(unpulled), await ask(unpulled, node('Unknown'))];
  expect(diagnoses).toMatchObject([{ findings: [{ isFinal: true }] }, { reason: 'NodeNotReady' }]);
  expect(diagnoses.flatMap(({ findings }) => findings[0]?.commands).join()).not.toContain('coracle');
});

test('an undo is not offered if the old revision is broken too', async () => {
  const templated = (name: string, revision: string) => ({
    ...set(name, revision),
    spec: { replicas: 1, template: { spec: { hostname: name } } },
  });
  const rolling = make(Deployments, 'web', { spec: { replicas: 1 }, status });
  const { findings } = await ask(
    rolling,
    templated('old', '1'),
    templated('new', '2'),
    pod('a', crashing, { owner: 'old' }),
    pod('b', crashing),
  );
  expect(findings[0]?.evidence?.slice(-2)).toMatchObject([
    { rows: [['spec.hostname', 'old', 'new']] },
    { rows: [[expect.stringContaining('does not serve either')]] },
  ]);
  expect(findings[0]?.commands?.join()).not.toContain('undo');
});

test('a controller manager with no Lease is taken for missing only if it has made nothing', async () => {
  expect(await ask(deployment)).toMatchObject({ stuck: true, reason: 'NoControllerManager' });
  expect(await ask(deployment, set('new', '1'))).toMatchObject({ stuck: false, reason: 'Progressing' });
});

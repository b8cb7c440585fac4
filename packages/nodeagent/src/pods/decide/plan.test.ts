import { findCondition, timestamp } from '@coracle/api';
import { describe, expect, test } from 'vitest';
import { container, decide, exited, now, pod, running, sidecar } from '../pods.fixture.ts';
import { withStatus } from './status.ts';

const deleting = { metadata: { deletionTimestamp: timestamp(now), deletionGracePeriodSeconds: 7 } };
const deadSandbox = [{ id: 'box', attempt: 0, ready: false }];

describe('starting', () => {
  test('volumes and the sandbox are prepared side by side, and containers wait for both', () => {
    const volumes = { state: 'unmounted', refreshAt: 0 } as const;
    expect(decide(pod(), [], { sandboxes: [], volumes }).steps).toEqual(['mountVolumes', 'runSandbox']);
    expect(decide(pod(), [], { volumes, busy: new Set(['volumes']) }).steps).toEqual([]);
    expect(decide(pod(), []).steps).toEqual(['start main-0']);
  });

  test('a sandbox that is still being made is not taken for a dead one', () => {
    expect(decide(pod(), [], { sandboxes: deadSandbox, busy: new Set(['sandbox']) }).steps).toEqual([]);
  });

  test("only a pod on the node's network starts before the pod network is ready", () => {
    const early = { sandboxes: [], networkReady: false };
    expect(decide(pod(), [], early).steps).toEqual([]);
    expect(decide(pod({ hostNetwork: true }), [], early).steps).toEqual(['runSandbox']);
  });

  test('an init container must finish, and a sidecar start, before the next one', () => {
    const subject = pod({ initContainers: [container('one'), sidecar('side'), container('two')] });
    const slow = { health: new Map([['side-0', { started: false, ready: false }]]) };
    expect(decide(subject, [running('one')]).steps).toEqual([]);
    expect(decide(subject, [exited('one', 0)]).steps).toEqual(['start side-0']);
    expect(decide(subject, [exited('one', 0), running('side')], slow).steps).toEqual([]);
    expect(decide(subject, [exited('one', 0), running('side')]).steps).toEqual(['start two-0']);
    expect(decide(subject, [exited('one', 0), running('side'), exited('two', 0)]).steps).toEqual(['start main-0']);
  });

  test('a container that cannot start does not hold up the next', () => {
    const failure = { reason: 'ErrImagePull', message: 'no', count: 1, at: now - 3000, retryAt: now + 7000 };
    const subject = pod({ containers: [container('main'), container('other')] });
    const { steps, main, wakeAt } = decide(subject, [], { failures: new Map([['start/main', failure]]) });
    expect([steps, main?.state.waiting?.reason, wakeAt]).toEqual([['start other-0'], 'ImagePullBackOff', now + 7000]);
  });

  test('a container is not running until its postStart hook has returned', () => {
    const { steps, main } = decide(pod(), [running('main')], { starting: { name: 'main', attempt: 0 } });
    expect([steps, main?.state]).toEqual([[], { waiting: { reason: 'ContainerCreating' } }]);
  });

  test('a start that the death of the agent cut short is redone, and is no failure of the pod', () => {
    const cut = exited('main', 128, { reason: 'StartError', startedAt: 0 });
    for (const run of [
      cut,
      running('main', { state: 'created' }),
      running('main', { state: 'unknown', startedAt: 0 }),
    ]) {
      const { steps, status } = decide(pod({ restartPolicy: 'Never' }), [run]);
      expect([steps, status.phase]).toEqual([['remove main-0'], 'Pending']);
    }
  });

  test('a start that was seen to fail counts, also for the next agent', () => {
    const failed = [exited('main', 128, { reason: 'StartError', startedAt: 0 })];
    const { steps, status } = decide(pod(), failed, { failedStarts: new Set(['main-0']) });
    expect(steps).toEqual(['start main-1']);
    expect(decide(pod({}, { status }), failed).steps).toEqual(['start main-1']);
  });
});

describe('restarting', () => {
  test.each([
    ['Always', 0, 'Running', 'start main-1'],
    ['OnFailure', 1, 'Running', 'start main-1'],
    ['OnFailure', 0, 'Succeeded', 'stopSandbox'],
    ['Never', 1, 'Failed', 'stopSandbox'],
  ])('under %s, exit code %i leaves the pod %s', (restartPolicy, exitCode, phase, step) => {
    const { steps, status } = decide(pod({ restartPolicy }), [exited('main', exitCode)]);
    expect([status.phase, steps]).toEqual([phase, [step]]);
  });

  test.each([
    [1, 10, '10s'],
    [4, 80, '1m20s'],
    [30, 300, '5m0s'],
  ])('after restart %i the wait is %i seconds', (attempt, seconds, words) => {
    const { steps, wakeAt, main } = decide(pod(), [exited('main', 3, { attempt })]);
    expect([steps, wakeAt]).toEqual([[], now - 1000 + seconds * 1000]);
    expect(main).toMatchObject({
      restartCount: attempt,
      state: { waiting: { reason: 'CrashLoopBackOff', message: expect.stringContaining(`back-off ${words} `) } },
      lastState: { terminated: { exitCode: 3 } },
    });
  });

  test('ten minutes of running wipe the slate', () => {
    expect(decide(pod(), [exited('main', 1, { attempt: 9, startedAt: now - 700_000 })]).steps).toEqual([
      'start main-10',
    ]);
  });

  test('under OnFailure a container that was stopped for a failed probe is restarted, even if it exits with 0', () => {
    const failedProbes = new Set(['main-0']);
    expect(decide(pod({ restartPolicy: 'OnFailure' }), [exited('main', 0)], { failedProbes }).steps).toEqual([
      'start main-1',
    ]);
  });

  test('under Never a new image restarts a container that ran, without showing its end, and none that had ended', () => {
    const other = container('other');
    const changed = { restartPolicy: 'Never', containers: [container('main', { image: 'app:2' }), other] };
    const runs = [exited('main', 0), running('other')];
    const { steps, main } = decide(pod(changed), runs);
    expect([steps, main?.state]).toEqual([['start main-1'], { waiting: { reason: 'ContainerCreating' } }]);
    const { status } = decide(pod({ ...changed, containers: [container('main'), other] }), runs);
    expect(decide(pod(changed, { status }), runs).steps).toEqual([]);
  });

  test('only the last two runs are kept', () => {
    const runs = [running('main', { attempt: 2 }), exited('main', 1, { attempt: 1 }), exited('main', 1)];
    expect(decide(pod(), runs).steps).toEqual(['remove main-0']);
  });

  test('a dead sandbox is emptied, stopped and replaced, and the init containers run again', () => {
    const subject = pod({ initContainers: [container('init')] });
    const stopped = [exited('init', 0), exited('main', 137)];
    const sandboxes = deadSandbox;
    expect(decide(subject, [exited('init', 0), running('main')], { sandboxes }).steps).toEqual([
      'stop main-0 within 30s',
    ]);
    expect(decide(subject, stopped, { sandboxes }).steps).toEqual(['stopSandbox']);
    expect(decide(subject, stopped, { sandboxes, stoppedSandboxes: new Set(['box']) }).steps).toEqual(['runSandbox']);
    const renewed = [{ id: 'new', attempt: 1, ready: true }, ...deadSandbox];
    expect(decide(subject, stopped, { sandboxes: renewed }).steps).toEqual(['start init-1']);
  });

  test('a container that the runtime has lost keeps its count, and under Never is not run twice', () => {
    const { status } = decide(pod(), [running('main', { attempt: 4 })]);
    expect(decide(pod({}, { status }), []).steps).toEqual(['start main-5']);
    const never = decide(pod({ restartPolicy: 'Never' }, { status }), [], { sandboxes: [] });
    expect([never.status.phase, never.main?.state.terminated?.reason]).toEqual(['Failed', 'ContainerStatusUnknown']);
  });
});

describe('ending', () => {
  test('sidecars stop after the containers, the last one first', () => {
    const subject = pod({ initContainers: [sidecar('a'), sidecar('b')] }, deleting);
    expect(decide(subject, [running('a'), running('b'), running('main')]).steps).toEqual(['stop main-0 within 7s']);
    expect(decide(subject, [running('a'), running('b'), exited('main', 0)]).steps).toEqual(['stop b-0 within 7s']);
    const last = decide(subject, [running('a'), exited('b', 0), exited('main', 0)]);
    expect([last.steps, last.status.phase]).toEqual([['stop a-0 within 7s'], 'Running']);
  });

  test("a sidecar's preStop hook does not wait for its turn, and is begun once", () => {
    const side = { ...sidecar('side'), lifecycle: { preStop: { sleep: { seconds: 1 } } } };
    const [subject, runs] = [pod({ initContainers: [side] }, deleting), [running('side'), running('main')]];
    expect(decide(subject, runs).steps).toEqual(['stop main-0 within 7s', 'preStop side-0']);
    expect(decide(subject, runs, { preStopped: new Set(['side-0']) }).steps).toEqual(['stop main-0 within 7s']);
  });

  test('a pod is settled only when its address and volumes are given back', () => {
    const given = { sandboxes: deadSandbox, stoppedSandboxes: new Set(['box']) };
    const ended = [pod({}, deleting), [exited('main', 0)]] as const;
    expect(decide(ended[0], [...ended[1]], given)).toMatchObject({ steps: ['releaseVolumes'], settled: false });
    const volumes = { state: 'released', refreshAt: 0 } as const;
    expect(decide(ended[0], [...ended[1]], { ...given, volumes })).toMatchObject({ steps: [], settled: true });
  });

  test('a finished pod is never started again, whatever the runtime remembers', () => {
    const { steps, status } = decide(pod({}, { status: { phase: 'Failed' } }), [], { sandboxes: [] });
    expect([steps, status.phase]).toEqual([['releaseVolumes'], 'Failed']);
  });

  test('the active deadline fails a pod that is still running, but not one that finished in time', () => {
    const subject = pod(
      { restartPolicy: 'Never', activeDeadlineSeconds: 60 },
      { status: { startTime: timestamp(now - 60_000) } },
    );
    expect(decide(subject, [running('main')], { now: now - 1 }).wakeAt).toBe(now);
    expect(decide(subject, [running('main')]).steps).toEqual(['stop main-0 within 30s']);
    expect(decide(subject, [exited('main', 0, { finishedAt: now })]).status).toMatchObject({
      phase: 'Failed',
      reason: 'DeadlineExceeded',
    });
    expect(decide(subject, [exited('main', 0)]).status.phase).toBe('Succeeded');
  });
});

describe('status', () => {
  test("a readiness gate holds Ready back, and others' conditions are kept", () => {
    const gated = (status: string) =>
      pod(
        { readinessGates: [{ conditionType: 'balancer' }] },
        { status: { conditions: [{ type: 'balancer', status }] } },
      );
    const conditionsOf = (status: string) =>
      withStatus(gated(status), decide(gated(status), [running('main')]).status).status.conditions;
    expect(findCondition(conditionsOf('False'), 'Ready')).toMatchObject({
      status: 'False',
      reason: 'ReadinessGatesNotReady',
    });
    expect(findCondition(conditionsOf('True'), 'Ready')?.status).toBe('True');
    expect(findCondition(conditionsOf('True'), 'balancer')).toBeDefined();
  });

  test("containers are listed by name, and init containers in the pod's order", () => {
    const { status } = decide(
      pod({ initContainers: ['z', 'y'].map((name) => container(name)), containers: [container('b'), container('a')] }),
      [],
    );
    const names = [status.initContainerStatuses, status.containerStatuses].map((list) => list?.map(({ name }) => name));
    expect(names).toEqual([
      ['z', 'y'],
      ['a', 'b'],
    ]);
  });

  test('a pod that names its own node is PodScheduled, and once it has succeeded three conditions say so', () => {
    const { status } = decide(pod({ restartPolicy: 'Never' }), [exited('main', 0)]);
    expect(status.conditions?.map((each) => [each.type, each.status, each.reason])).toEqual([
      ['PodReadyToStartContainers', 'False', undefined],
      ['Initialized', 'True', 'PodCompleted'],
      ['Ready', 'False', 'PodCompleted'],
      ['ContainersReady', 'False', 'PodCompleted'],
      ['PodScheduled', 'True', undefined],
    ]);
  });

  test('a pod that waits for a volume has no address, and is not ready to start containers', () => {
    const { status } = decide(pod(), [], { volumes: { state: 'unmounted', refreshAt: 0 } });
    expect([status.podIP, status.conditions?.[0]?.status]).toEqual([undefined, 'False']);
    expect(decide(pod(), []).status.podIP).toBe('10.0.0.2');
  });

  test("a container's resources and mounts are shown", () => {
    const resources = { requests: { cpu: '10m' }, limits: { memory: '1Gi' } };
    const volumeMounts = [{ name: 'data', mountPath: '/data', readOnly: true }];
    expect(
      decide(pod({ containers: [container('main', { resources, volumeMounts })] }), [running('main')]).main,
    ).toMatchObject({
      resources,
      allocatedResources: resources.requests,
      volumeMounts: [{ ...volumeMounts[0], recursiveReadOnly: 'Disabled' }],
    });
  });

  test('it does not change as time passes', () => {
    const runs = [running('main', { attempt: 1 }), exited('main', 1)];
    const { status } = decide(pod(), runs);
    expect(decide(pod({}, { status }), runs, { now: now + 60_000 }).status).toEqual(status);
  });
});

describe('a shutdown of the node', () => {
  test('stops sidecars last, and keeps the sandbox and the volumes', () => {
    const subject = pod({ initContainers: [sidecar('proxy')] });
    const stepsWith = (...runs) => decide(subject, runs, { shuttingDown: true }).steps;
    expect(stepsWith(running('proxy'), running('main'))).toEqual(['stop main-0 within 30s']);
    expect(stepsWith(running('proxy'), exited('main', 0))).toEqual(['stop proxy-0 within 30s']);
    expect(stepsWith(exited('proxy', 0), exited('main', 0))).toEqual([]);
  });

  test.for([
    ['Never', 143],
    ['Never', 0],
    ['OnFailure', 0],
  ])('does not end a pod with restartPolicy %s whose container exits with %i', ([restartPolicy, exitCode]) => {
    const reported = { name: 'main', containerID: 'containerd://main-0', restartCount: 0, lastState: {} };
    const status = { phase: 'Running', containerStatuses: [{ ...reported, state: { running: {} } }] };
    const subject = pod({ restartPolicy }, { status });
    const interrupted = new Set(['main-0']);
    expect(decide(subject, [exited('main', exitCode)], { interrupted })).toMatchObject({
      steps: ['remove main-0'],
      status: { phase: 'Running' },
    });
    expect(decide(subject, [], { interrupted }).steps).toEqual(['start main-0']);
  });
});

describe('an eviction', () => {
  const eviction = { message: 'Too much.', underPressure: true };

  test('cuts the grace period short, and restarts nothing', () => {
    expect(decide(pod(), [running('main')], { eviction }).steps).toEqual(['stop main-0 within 1s']);
    expect(decide(pod(), [exited('main', 0)], { eviction })).toMatchObject({
      steps: ['stopSandbox'],
      status: { phase: 'Failed', reason: 'Evicted', message: 'Too much.' },
    });
  });

  test.for([true, false])('is a disruption only under pressure (%s)', (underPressure) => {
    const { status } = decide(pod(), [running('main')], { eviction: { ...eviction, underPressure } });
    expect(status.conditions?.some(({ type }) => type === 'DisruptionTarget')).toBe(underPressure);
  });
});

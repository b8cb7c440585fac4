import type { Pod } from '@coracle/api';
import type { ContainerRun } from '../model/runtime.ts';
import { RUN_ANNOTATIONS } from '../model/runtime-config.ts';
import { podLimits } from '../spec/resources.ts';
import { allocationFor } from './decide/allocation.ts';
import { planPod } from './decide/plan.ts';
import { assessProgress } from './decide/progress.ts';
import { podStatus } from './decide/status.ts';
import type { PodView } from './decide/view.ts';

export const now = Date.parse('2030-01-01T00:00:00Z');

export const container = (name: string, fields = {}) => ({ name, image: 'app:1', resources: {}, ...fields });
export const sidecar = (name: string) => container(name, { restartPolicy: 'Always' });

export function pod(spec = {}, { metadata = {}, status = {} } = {}): Pod {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web', namespace: 'shop', uid: 'uid', resourceVersion: '1', creationTimestamp: '', ...metadata },
    spec: { containers: [container('main')], restartPolicy: 'Always', schedulerName: 'default-scheduler', ...spec },
    status,
  };
}

export function running(name: string, fields: Partial<ContainerRun> = {}): ContainerRun {
  const attempt = fields.attempt ?? 0;
  return {
    id: `${name}-${attempt}`,
    sandboxId: 'box',
    name,
    attempt,
    state: 'running',
    image: 'app:1',
    imageId: 'sha256:1',
    startedAt: now - 5000,
    finishedAt: 0,
    exitCode: 0,
    reason: '',
    message: '',
    logPath: '',
    annotations: { [RUN_ANNOTATIONS.image]: 'app:1', [RUN_ANNOTATIONS.backOffStep]: String(attempt) },
    ...fields,
  };
}

export const exited = (name: string, exitCode: number, fields: Partial<ContainerRun> = {}) =>
  running(name, { state: 'exited', exitCode, finishedAt: now - 1000, ...fields });

/** What the agent makes of a pod with these runs. By default its sandbox is up and all that runs is healthy. */
export function decide(
  subject: Pod,
  containers: ContainerRun[],
  overrides: Partial<PodView> & { sandboxes?: PodView['state']['sandboxes'] } = {},
) {
  const { sandboxes = [{ id: 'box', attempt: 0, ready: true, ip: '10.0.0.2' }] } = overrides;
  const view: PodView = {
    pod: subject,
    allocation: allocationFor(subject),
    podLimits: podLimits(subject),
    state: { sandboxes, containers },
    now,
    gone: false,
    isEnding: false,
    shuttingDown: false,
    interrupted: new Set(),
    networkReady: true,
    busy: new Set(),
    failures: new Map(),
    failedStarts: new Set(),
    failedProbes: new Set(),
    preStopped: new Set(),
    health: new Map(
      containers.filter((run) => run.state === 'running').map(({ id }) => [id, { started: true, ready: true }]),
    ),
    terminationMessages: new Map(),
    volumes: { state: 'mounted', refreshAt: Number.POSITIVE_INFINITY },
    stoppedSandboxes: new Set(),
    ...overrides,
  };
  const progress = assessProgress(view);
  const plan = planPod(view, progress);
  const status = podStatus(view, progress, {
    ip: '10.1.0.1',
    runtimeName: 'containerd',
    recursiveReadOnlyMounts: false,
  });
  const steps = plan.steps.map((step) => {
    if (step.action === 'start') return `start ${step.container.spec.name}-${step.run.attempt}`;
    if (step.action === 'stop') return `stop ${step.run.id} within ${step.graceSeconds}s`;
    if (step.action === 'preStop') return `preStop ${step.run.id}`;
    return step.action === 'remove' ? `remove ${step.run.id}` : step.action;
  });
  return { ...plan, steps, status, main: status.containerStatuses?.[0] };
}

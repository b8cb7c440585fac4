// The steps on a node: image, container, readiness.
import type { Container, ContainerStateTerminated, ContainerStatus, Event, Pod, Probe } from '@coracle/api';
import { command, type Finding, kubectl, lines, plural } from '../diagnosis.ts';
import { type Facts, timeOf } from '../observe/facts.ts';
import { explainImage } from './image.ts';
import { socketsOf } from './ports.ts';

/** One container of a pod, with all that is known about it. */
interface ContainerFacts {
  readonly pod: Pod;
  readonly container: Container;
  readonly status: ContainerStatus;
  readonly events: readonly Event[];
  readonly now: number;
  readonly facts: Facts;
}

/** A container that has been restarted counts as crashing until it has run this long. */
const STEADY_MS = 10_000;
/** However eager its probe, a program may take this long to start. */
const STARTING_MS = 30_000;

export function examineContainers(pod: Pod, facts: Facts): Finding | undefined {
  const events = facts.eventsOf(pod);
  const statuses = [...(pod.status.initContainerStatuses ?? []), ...(pod.status.containerStatuses ?? [])];
  const findings = [...(pod.spec.initContainers ?? []), ...pod.spec.containers].flatMap((container) => {
    const status = statuses.find(({ name }) => name === container.name);
    if (!status) return [];
    const own = events.filter(
      ({ involvedObject: { fieldPath } }) => !fieldPath || fieldPath.endsWith(`{${container.name}}`),
    );
    const subject = { pod, container, status, events: own, now: facts.now, facts };
    return imageFault(subject) ?? crash(subject) ?? notStarted(subject) ?? notReady(subject) ?? [];
  });
  return findings.find(({ isStuck }) => isStuck) ?? findings[0];
}

const runsFirst = ({ pod, container }: ContainerFacts) =>
  pod.spec.initContainers?.includes(container) === true && container.restartPolicy !== 'Always';

const nameOf = (subject: ContainerFacts) => `${runsFirst(subject) ? 'init ' : ''}container ${subject.container.name}`;

const latest = ({ events }: ContainerFacts, reason: RegExp, message = /^/) =>
  events.find((event) => reason.test(event.reason ?? '') && message.test(event.message ?? ''));

function lastFailure(subject: ContainerFacts): number {
  const event = latest(subject, /^(Failed|FailedMount|ErrImageNeverPull)$/, /^(?!Error: ImagePullBackOff)/);
  return event ? timeOf(event) : Date.parse(subject.pod.metadata.creationTimestamp);
}

function imageFault(subject: ContainerFacts): Finding | undefined {
  const { reason = '', message = '' } = subject.status.state?.waiting ?? {};
  if (!/Image|RegistryUnavailable/.test(reason)) return undefined;
  const answer = latest(subject, /^Failed$/, /^Failed to pull image/)?.message ?? message;
  const finding = explainImage(subject.pod, subject.container, subject.facts, reason, answer);
  return reason === 'InvalidImageName' ? finding : { ...finding, failedAt: lastFailure(subject) };
}

/** The ending that explains why the container is not running, or not running for long. */
function relevantEnding(subject: ContainerFacts): ContainerStateTerminated | undefined {
  const { pod, status, now } = subject;
  const { terminated, running, waiting } = status.state ?? {};
  const mayEnd = runsFirst(subject) || pod.spec.restartPolicy !== 'Always';
  if (terminated)
    return terminated.exitCode === 0 && terminated.reason !== 'OOMKilled' && mayEnd ? undefined : terminated;
  if (waiting?.reason === 'CrashLoopBackOff' || waiting?.reason === 'RunContainerError')
    return status.lastState?.terminated;
  const isShaky = running && status.restartCount > 0 && now - Date.parse(running.startedAt ?? '') < STEADY_MS;
  return isShaky ? status.lastState?.terminated : undefined;
}

function crash(subject: ContainerFacts): Finding | undefined {
  const ending = relevantEnding(subject);
  if (!ending) return undefined;
  const { pod, container, status } = subject;
  const { namespace, name } = pod.metadata;
  const previous = Boolean(status.state?.running);
  const [reason, what] = causeOfEnding(subject, ending);
  if (reason === 'StartError' && !previous) {
    const commands = [kubectl(namespace, 'describe', 'pod', name)];
    return {
      step: 'container',
      isStuck: true,
      isFinal: isNotInImage(subject, what),
      reason,
      message: `The ${nameOf(subject)} ${what}`,
      commands,
    };
  }
  const facts = [
    `exit code ${ending.exitCode}, ${plural(status.restartCount, 'restart')}`,
    ...(ending.message ? [ending.message] : []),
  ];
  return {
    step: 'container',
    // One restart may have been the cure.
    isStuck: !previous || status.restartCount > 1,
    reason,
    message: `The ${nameOf(subject)} ${what}`,
    evidence: lines('Last run', facts),
    commands: [kubectl(namespace, 'logs', name, '-c', container.name, ...(previous ? ['--previous'] : []))],
    log: { pod: name, container: container.name, previous },
  };
}

/** On a volume, the program may yet appear. */
function isNotInImage({ container: { volumeMounts = [] } }: ContainerFacts, message: string): boolean {
  const path = /exec: "([^"]+)".*(not found|no such file)/.exec(message)?.[1];
  return path !== undefined && !volumeMounts.some(({ mountPath }) => path.startsWith(mountPath));
}

/** Each layer of the runtime wraps the cause in words of its own. */
const RUNTIME_LAYERS = /^.*unable to start container process: |: unknown$/g;

function causeOfEnding(
  subject: ContainerFacts,
  { exitCode, reason, message, startedAt = '' }: ContainerStateTerminated,
): [string, string] {
  const limit = subject.container.resources?.limits?.memory;
  const probe = latest(subject, /^Unhealthy$/, /^(Liveness|Startup) probe/);
  if (reason === 'OOMKilled') {
    return [
      reason,
      limit ? `was killed at its memory limit of ${limit}.` : 'was killed when its node ran out of memory.',
    ];
  }
  if (reason === 'StartError') return [reason, `could not start: ${message?.replace(RUNTIME_LAYERS, '')}`];
  if (probe && timeOf(probe) >= Date.parse(startedAt) && [0, 137, 143].includes(exitCode)) {
    return ['ProbeFailed', `was killed for failing a probe. ${probe.message}`];
  }
  if (exitCode === 0)
    return ['CrashLoopBackOff', 'exits with code 0, but must keep running. Work that ends belongs in a Job.'];
  return [subject.pod.spec.restartPolicy === 'Never' ? 'Error' : 'CrashLoopBackOff', `exited with code ${exitCode}.`];
}

function notStarted(subject: ContainerFacts): Finding | undefined {
  const { pod, container, status } = subject;
  if (!status.state?.waiting) return undefined;
  const { reason = 'ContainerCreating', message } = status.state.waiting;
  if (/Error$|BackOff$/.test(reason)) return cannotStart(subject, reason, message);
  const last = latest(
    subject,
    /^(FailedMount|FailedAttachVolume|FailedCreatePodSandBox|Pulling|Pulled|Created|Started)$/,
  );
  if (last?.reason?.startsWith('Failed')) return cannotStart(subject, last.reason, last.message);
  if (last?.reason === 'Pulling')
    return { step: 'image', isStuck: false, reason: 'Pulling', message: `Pulling ${container.image}.` };
  const step = last || status.imageID || pod.status.initContainerStatuses?.length ? 'container' : 'image';
  return { step, isStuck: false, reason, message: `The node is setting up the ${nameOf(subject)}.` };
}

function cannotStart(subject: ContainerFacts, reason: string, message = reason): Finding {
  const { namespace, name } = subject.pod.metadata;
  const [, missingKind, missing] = /(configmap|secret) "([^"]+)" not found/i.exec(message) ?? [];
  const [, kind = 'pod', about = name] = /in (ConfigMap|Secret) \S+\/(\S+)/.exec(message) ?? [];
  const words = missingKind ? ['get', `${missingKind.toLowerCase()}s`] : ['describe', kind.toLowerCase(), about];
  return {
    step: 'container',
    isStuck: true,
    failedAt: lastFailure(subject),
    // A controller may fill a Secret in later, as is done with certificates.
    isFinal: kind === 'ConfigMap' || /runAsNonRoot/.test(message),
    reason,
    message: `The ${nameOf(subject)} cannot start: ${message}`,
    ...(missingKind && { cause: { summary: `${missingKind.toLowerCase()}/${missing} is missing` } }),
    ...(kind !== 'pod' && { cause: { summary: `${kind.toLowerCase()}/${about} lacks a key` } }),
    commands: [kubectl(namespace, ...words)],
  };
}

function notReady(subject: ContainerFacts): Finding | undefined {
  const { pod, container, status, now } = subject;
  const { namespace, name } = pod.metadata;
  if (!status.state?.running || status.ready) return undefined;
  const startedAt = status.state.running.startedAt ?? '';
  const finding = {
    step: 'readiness',
    isStuck: false,
    commands: [kubectl(namespace, 'logs', name, '-c', container.name)],
    log: { pod: name, container: container.name, previous: false },
  } satisfies Partial<Finding>;
  if (runsFirst(subject)) {
    const message = `The ${nameOf(subject)} has not finished.`;
    return {
      ...finding,
      step: 'container',
      reason: 'Initializing',
      message,
      evidence: lines('Running since', [startedAt]),
    };
  }
  const kind = container.startupProbe && !status.started ? 'Startup' : 'Readiness';
  const probe = kind === 'Startup' ? container.startupProbe : container.readinessProbe;
  const answer = latest(subject, /^Unhealthy$/, new RegExp(`^${kind} probe`))?.message?.trim();
  const allowance = allowanceMs(container.startupProbe) + allowanceMs(kind === 'Startup' ? undefined : probe);
  // A program that turns the probe down has started.
  const isTurnedDown = /statuscode: 4\d\d/.test(answer ?? '');
  const isStuck = now - Date.parse(startedAt) > Math.max(allowance, isTurnedDown ? 0 : STARTING_MS);
  // The Event may have expired, or be one that the reader may not see.
  if (!probe || !(answer || isStuck)) {
    return { ...finding, reason: 'Starting', message: `The ${nameOf(subject)} runs, and is not ready yet.` };
  }
  const message = `The ${nameOf(subject)} fails its probe, ${describeProbe(probe)}. ${answer ?? ''}`.trim();
  return {
    ...finding,
    isStuck,
    reason: `${kind}ProbeFailed`,
    message,
    evidence: probe.exec ? [] : socketsOf(pod, subject.facts),
  };
}

function allowanceMs(probe: Probe | undefined): number {
  if (!probe) return 0;
  const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 } = probe;
  return (initialDelaySeconds + periodSeconds * failureThreshold) * 1000;
}

function describeProbe({ httpGet, tcpSocket, grpc, exec }: Probe): string {
  if (httpGet) return `GET ${httpGet.path ?? '/'} on port ${httpGet.port}`;
  if (tcpSocket) return `a connection to port ${tcpSocket.port}`;
  return grpc ? `a gRPC health check on port ${grpc.port}` : `the command ${command(...(exec?.command ?? []))}`;
}

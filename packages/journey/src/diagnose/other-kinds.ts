// Kinds that run no pods themselves: claims, nodes, and whatever reports a status or owns workloads.
import {
  controllerOf,
  type Event,
  HorizontalPodAutoscalers,
  Ingresses,
  isDeleting,
  Jobs,
  type KubeObject,
  Nodes,
  PersistentVolumeClaims,
  Pods,
  splitApiVersion,
} from '@coracle/api';
import { type Finding, kubectl, lines } from '../diagnosis.ts';
import { type Facts, timeOf } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { examineAutoscaler } from './autoscaler.ts';
import { examineDeletion } from './deletion.ts';
import { examineIngress } from './ingress.ts';
import { examineNode } from './nodes.ts';
import { refusedOperator } from './operator.ts';
import { aboutClaim } from './scheduling.ts';
import { readStatus, type Statement } from './status.ts';
import { examineService } from './traffic.ts';
import { examineWorkload } from './workload.ts';

const BUILT_IN_GROUP =
  /^(|apps|batch|autoscaling|policy|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

/** A controller that still fails has tried again, and said so again, by then. */
const WARNING_HOLDS_MS = 20 * 60_000;

export const isBuiltIn = ({ apiVersion }: Pick<KubeObject, 'apiVersion'>): boolean =>
  BUILT_IN_GROUP.test(splitApiVersion(apiVersion).group);

export function examineOtherKind(object: KubeObject, facts: Facts): Finding[] {
  if (isDeleting(object)) {
    const refused = refusedOperator(object, facts);
    return refused.length > 0 ? refused : [examineDeletion(object, facts)];
  }
  if (is(Nodes, object)) return [examineNode(object, facts, 'The node') ?? []].flat();
  if (is(Ingresses, object)) return examineIngress(object, facts);
  if (is(HorizontalPodAutoscalers, object)) return examineAutoscaler(object, facts);
  if (is(PersistentVolumeClaims, object) && object.status.phase !== 'Bound') {
    const [message, more] = aboutClaim(object, facts);
    const isStuck = object.status.phase === 'Lost' || facts.eventsOf(object)[0]?.type === 'Warning';
    return [{ step: 'scheduling', isStuck, reason: 'UnboundClaim', message, ...more }];
  }
  return examineByStatus(object, facts);
}

function examineByStatus(object: KubeObject, facts: Facts): Finding[] {
  const statements = readStatus(object);
  const saysGood = statements.length > 0 && statements.every(({ tone }) => tone === 'good');
  const reported = statements.filter(({ tone }) => tone !== 'good').map((each) => toFinding(each, object, facts));
  const owned = examineOwned(object, facts, saysGood);
  // A status that is bad while a workload is stuck most likely only repeats that.
  const inside = owned.some(({ isStuck }) => isStuck) ? owned : [...owned, ...reported];
  // A ConfigMap or a Role does all that it can by being stored.
  if (isBuiltIn(object)) return inside;

  const findings = [...refusedOperator(object, facts, { saysGood }), ...inside];
  if (saysGood || findings.some(({ isStuck }) => isStuck)) return findings;
  const [warning] = standingWarnings(object, facts);
  if (warning) {
    const message = `Its status does not say that it is well, and its latest Event is a warning: ${warning.reason}: ${warning.message}`;
    return [{ step: 'controllers', isStuck: true, reason: 'Warning', message, commands: describe(object) }];
  }
  return findings.length > 0 ? findings : [silent(object, facts)];
}

function examineOwned(object: KubeObject, facts: Facts, saysGood: boolean): Finding[] {
  // An owner that is well may keep a run that failed.
  const workloads = facts.childrenOf(object).filter((child) => !saysGood || !(is(Jobs, child) || is(Pods, child)));
  const findings = workloads.flatMap((child) => examineWorkload(child, facts));
  if (findings.length > 0 || saysGood) return findings;
  const services = facts.services?.filter((service) => controllerOf(service)?.uid === object.metadata.uid) ?? [];
  return services.flatMap((service) => examineService(service, facts));
}

/** The Warning Events since the last normal one, the latest first. */
export function standingWarnings(object: KubeObject, facts: Facts): Event[] {
  const events = facts.eventsOf(object).filter((event) => facts.now - timeOf(event) < WARNING_HOLDS_MS);
  const normal = events.findIndex(({ type }) => type !== 'Warning');
  return normal < 0 ? events : events.slice(0, normal);
}

const describe = (object: KubeObject) => [kubectl(object.metadata.namespace, 'describe', typedName(object))];

/** Two groups may have a kind of one name, as with Gateway. */
export function typedName(object: KubeObject): string {
  if (isBuiltIn(object)) return labelOfObject(object);
  return `${object.kind.toLowerCase()}.${splitApiVersion(object.apiVersion).group}/${object.metadata.name}`;
}

function toFinding({ tone, reason, text }: Statement, object: KubeObject, facts: Facts): Finding {
  const warnings = standingWarnings(object, facts).slice(0, 3);
  return {
    step: 'controllers',
    isStuck: tone === 'bad',
    reason,
    message: `Its status says that ${text}`,
    evidence: lines(
      'Warnings',
      warnings.map((each) => `${each.reason}: ${each.message}`),
    ),
    commands: describe(object),
  };
}

function silent(object: KubeObject, facts: Facts): Finding {
  const status =
    'status' in object
      ? 'Its status holds no condition or phase that says whether it works.'
      : 'It has no status: its controller is not running, has not seen it, or reports none.';
  const owned = facts.childrenOf(object).length > 0 ? ' The workloads that it owns are healthy.' : '';
  return {
    step: 'controllers',
    isStuck: false,
    isUnknown: true,
    reason: 'NoStatus',
    message: `It is stored. ${status}${owned}`,
  };
}

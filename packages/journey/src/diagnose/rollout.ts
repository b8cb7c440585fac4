// What somebody whose rollout is stuck wants to know next: what changed, whether anything still serves, and the way back.
import {
  ControllerRevisions,
  compareInt64,
  controllerOf,
  Deployments,
  deploymentRevision,
  equalJson,
  findCondition,
  type Int64,
  isPlainObject,
  isPodActive,
  isPodReady,
  type KubeObject,
  type Pod,
  ReplicaSets,
  StatefulSets,
  stringifyJson,
} from '@coracle/api';
import { type Evidence, type Finding, kubectl, lines, plural } from '../diagnosis.ts';
import { ageOf, type Facts, podsOf } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';

/** One template that a workload has had, with the pods that have it now. */
interface Revision {
  number: Int64;
  template: unknown;
  pods: Pod[];
  ageMs: number;
}

/** A container without a probe is Ready until it crashes, so a bad rollout can finish. It is suspect for this long. */
const RECENT_MS = 10 * 60_000;
const MAX_CHANGES = 10;
const MAX_VALUE_LENGTH = 60;

/** Trouble that an earlier template would have too. */
const REGARDLESS_OF_TEMPLATE = /^(NodeNotReady|HeartbeatOverdue|NoControllerManager|Paused|Finalizer|Webhook)$/;

/** Adds to the first finding that the present template may have caused. */
export function withRollout(workload: KubeObject, findings: Finding[], facts: Facts): Finding[] {
  const blamed = findings.find(({ isStuck, reason }) => isStuck && !REGARDLESS_OF_TEMPLATE.test(reason));
  const [current, ...earlier] = blamed ? revisionsOf(workload, facts) : [];
  const previous = earlier.find(({ pods }) => pods.some(isPodReady)) ?? earlier[0];
  if (!blamed || !current || !previous) return findings;
  const old = earlier.flatMap(({ pods }) => pods);
  const isOfOldPod = old.some(({ metadata }) => metadata.name === blamed.pods?.[0]);
  if (isOfOldPod || !(old.length > 0 || current.ageMs < RECENT_MS || isUnfinished(workload))) return findings;

  const changes = differences(previous.template, current.template, '');
  const serving = previous.pods.filter(isPodReady).length;
  const isOnlyRestart = changes.every(([field]) => field?.endsWith('/restartedAt'));
  const mayHelp = serving > 0 || (old.length === 0 && !isOnlyRestart && !current.pods.some(isPodReady));
  const evidence: Evidence[] = [
    {
      title: `What changed from revision ${previous.number} to ${current.number}`,
      columns: ['FIELD', 'BEFORE', 'NOW'],
      rows: [
        ...changes.slice(0, MAX_CHANGES),
        ...(changes.length > MAX_CHANGES ? [[`and ${changes.length - MAX_CHANGES} more`, '', '']] : []),
      ],
    },
    ...lines('The old version', [describeOld(previous, serving, old)]),
  ];
  const commands = [...(blamed.commands ?? []), ...(mayHelp ? undo(workload, previous, current) : [])];
  const told = { ...blamed, evidence: [...(blamed.evidence ?? []), ...evidence], commands };
  return findings.map((finding) => (finding === blamed ? told : finding));
}

function describeOld({ number }: Revision, serving: number, old: readonly Pod[]): string {
  if (serving > 0) return `Revision ${number} still serves, with ${plural(serving, 'Ready pod')}.`;
  if (old.length > 0) return `It does not serve either: none of its ${plural(old.length, 'pod')} is Ready.`;
  return `It no longer serves: revision ${number} has no pods left. Whether it would work was not checked.`;
}

const isUnfinished = (workload: KubeObject) =>
  is(Deployments, workload) &&
  findCondition(workload.status.conditions, 'Progressing')?.reason !== 'NewReplicaSetAvailable';

function undo(workload: KubeObject, previous: Revision, current: Revision): string[] {
  // kubectl refuses a paused Deployment, and an operator would put its template back.
  if ((is(Deployments, workload) && workload.spec.paused) || controllerOf(workload)) return [];
  const { namespace } = workload.metadata;
  // A StatefulSet waits for a broken pod to be Ready before it replaces it.
  const broken = is(StatefulSets, workload) ? current.pods.filter((pod) => !isPodReady(pod)) : [];
  return [
    kubectl(namespace, 'rollout', 'undo', labelOfObject(workload), `--to-revision=${previous.number}`),
    ...(broken.length > 0 ? [kubectl(namespace, 'delete', ...broken.map(labelOfObject))] : []),
  ];
}

/** The latest first. */
function revisionsOf(workload: KubeObject, facts: Facts): Revision[] {
  const pods = podsOf(workload, facts).filter(isPodActive);
  const revisions = [...facts.childrenOf(workload), ...facts.revisionsOf(workload)].flatMap((child): Revision[] => {
    const ageMs = ageOf(child, facts);
    if (is(ReplicaSets, child)) {
      const own = podsOf(child, facts).filter(isPodActive);
      return [{ number: deploymentRevision(child), template: child.spec.template, pods: own, ageMs }];
    }
    if (!is(ControllerRevisions, child)) return [];
    // A StatefulSet labels its pods with the revision's name, and a DaemonSet with only the hash at its end.
    const hasIt = ({ metadata: { labels } }: Pod) =>
      `-${child.metadata.name}`.endsWith(`-${labels?.['controller-revision-hash']}`);
    const template = isPlainObject(child.data) && isPlainObject(child.data.spec) ? child.data.spec.template : undefined;
    return [{ number: child.revision, template, pods: pods.filter(hasIt), ageMs }];
  });
  return revisions.sort((a, b) => compareInt64(b.number, a.number));
}

/** Rows of field, before and now. The items of a list are matched by name where they have one. */
function differences(before: unknown, now: unknown, path: string): string[][] {
  if (equalJson(before, now) || path.endsWith('.pod-template-hash')) return [];
  const isAddedMap = (before === undefined || now === undefined) && isPlainObject(before ?? now) && !path.endsWith(']');
  const [left, right] = [before, now].map((value) => partsOf(value ?? (isAddedMap ? {} : value)));
  if (!left || !right || left.size + right.size === 0) return [[path.slice(1), brief(before), brief(now)]];
  const rows = [...new Set([...left.keys(), ...right.keys()])].flatMap((key) =>
    differences(left.get(key), right.get(key), path + key),
  );
  return rows.length === 0 && Array.isArray(now) ? [[path.slice(1), 'in one order', 'in another']] : rows;
}

function partsOf(value: unknown): Map<string, unknown> | undefined {
  if (isPlainObject(value)) return new Map(Object.entries(value).map(([key, item]) => [`.${key}`, item]));
  if (!Array.isArray(value)) return undefined;
  const named = new Map(value.flatMap((item) => (isPlainObject(item) && item.name ? [[`[${item.name}]`, item]] : [])));
  return named.size === value.length ? named : undefined;
}

function brief(value: unknown): string {
  const text = value === undefined ? '-' : typeof value === 'string' ? value : stringifyJson(value);
  return (text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : text).replaceAll('\n', '\\n');
}

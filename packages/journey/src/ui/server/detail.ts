// What the commands why, history and trace say of one object, in the form that the page draws.
import { ApiError, type KubeObject } from '@coracle/api';
import type { Client } from '@coracle/client';
import { podsAround } from '../../diagnose/diagnose.ts';
import { gatherFacts } from '../../observe/facts.ts';
import type { Source } from '../../observe/source.ts';
import { labelOf, resolveSubject } from '../../subject.ts';
import { describeFight, describeWriter, history } from '../../trace/history.ts';
import { type Branch, caveatsOf, toTree, trace } from '../../trace/trace.ts';
import { why } from '../../why.ts';
import type { Detail, History, Waterfall } from '../protocol.ts';
import { summarizePod, troubleFirst } from './pods.ts';
import { NO_NAME, type Verdict } from './stock.ts';

export interface Target {
  client: Client;
  subject: string;
  namespace: string;
}

const MAX_PODS = 50;

/** `listed` is the list's verdict. It stands for a refused request, which `why` may not know by that name. */
export async function detailOf(target: Target, source: Source, listed: Verdict | undefined): Promise<Detail> {
  const { client, subject, namespace } = target;
  if (listed && !listed.object && subject.endsWith(NO_NAME))
    return { diagnosis: listed.diagnosis, pods: [], podCount: 0 };
  const [diagnosis, pods] = await Promise.all([
    listed && !listed.object ? listed.diagnosis : why(client, subject, namespace, source),
    podsOf(target, source, listed?.object),
  ]);
  return { diagnosis, pods: pods.slice(0, MAX_PODS), podCount: pods.length };
}

async function findObject({ client, subject, namespace }: Target): Promise<KubeObject | undefined> {
  const resolved = await resolveSubject(client, subject, namespace);
  return client.find(resolved.resource, resolved);
}

async function podsOf(target: Target, source: Source, known: KubeObject | undefined): Promise<Detail['pods']> {
  try {
    const object = known ?? (await findObject(target));
    const namespace = object?.metadata.namespace;
    if (!namespace) return [];
    const facts = await gatherFacts(source, namespace);
    const pods = podsAround(object, facts).map((pod) => ({
      ...summarizePod(pod, facts),
      node: pod.spec.nodeName,
      restarts: (pod.status.containerStatuses ?? []).reduce((sum, { restartCount }) => sum + restartCount, 0),
      containers: [...pod.spec.containers, ...(pod.spec.initContainers ?? [])].map(({ name }) => name),
    }));
    return pods.sort(troubleFirst);
  } catch (error) {
    // The diagnosis meets the same refusal, and explains it.
    if (error instanceof ApiError) return [];
    throw error;
  }
}

export async function historyOf({ client, subject, namespace }: Target): Promise<History> {
  const { changes, fights, hasValues, isTruncated } = await history(client, subject, namespace);
  return {
    changes: changes.toReversed().map(({ cause, ...change }) => ({
      ...change,
      writer: describeWriter(change),
      cause: cause && `${labelOf(cause.kind, cause.name)}: ${cause.summary}`,
    })),
    fights: fights.map(describeFight),
    caveats: [
      ...(isTruncated ? ['Earlier changes are no longer remembered.'] : []),
      ...(hasValues ? [] : ['Values are left out, as they are of a Secret or of an object that you may not watch.']),
    ],
  };
}

export async function waterfallOf({ client, subject, namespace }: Target, change?: string): Promise<Waterfall> {
  const { earlierRequest, ...traced } = await trace(client, subject, namespace, change);
  const flatten = ({ label, moments, branches }: Branch, depth: number): Waterfall['objects'] => [
    { label, depth, moments },
    ...branches.flatMap((branch) => flatten(branch, depth + 1)),
  ];
  return {
    objects: toTree(traced).flatMap((root) => flatten(root, 0)),
    caveats: [
      ...(earlierRequest ? ['The cluster made this change by itself. History has those that were asked of it.'] : []),
      ...caveatsOf(traced),
    ],
  };
}

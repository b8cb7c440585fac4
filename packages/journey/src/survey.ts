// Everything that is stuck in a namespace, or in all of them.
import {
  ApiError,
  isDeleting,
  isForbidden,
  type KubeObject,
  type LabelSelector,
  matchesSelector,
  messageOf,
  Namespaces,
  type RefusedRequest,
  type Resource,
} from '@coracle/api';
import { type Client, type DiscoveredResource, discover } from '@coracle/client';
import { groupByCause, type RootCause, topmost } from './diagnose/causes.ts';
import { diagnose, podsAround } from './diagnose/diagnose.ts';
import { isBuiltIn } from './diagnose/other-kinds.ts';
import { diagnoseRefusal, stands } from './diagnose/refused.ts';
import { explainCredentials } from './diagnose/request.ts';
import type { Diagnosis } from './diagnosis.ts';
import { lookCloser } from './observe/closer-look.ts';
import { gatherFacts, groupBy } from './observe/facts.ts';
import { fetchAllRefusals } from './observe/journal.ts';
import { type Source, snapshotSource } from './observe/source.ts';
import { groupOf, labelOf, qualifiedName, travels } from './subject.ts';
import { addLog } from './why.ts';

export interface Survey {
  /** Empty for all. */
  namespace: string;
  stuck: boolean;
  causes: RootCause[];
  /** Of all that is stuck, on its way, or could not be judged. */
  diagnoses: Diagnosis[];
  /** How many objects were judged. Those that are only data, such as ConfigMaps, are not counted. */
  examined: number;
  /** What could not be looked at, and why. */
  unseen: string[];
}

export interface Scope {
  /** Empty for all, and for what lies outside any. */
  namespace: string;
  selector?: LabelSelector;
}

/** The other built-in kinds are only data, so nothing but their deletion can be stuck. */
const WITH_STATUS =
  /^(Ingress|HorizontalPodAutoscaler|PersistentVolume(Claim)?|Node|Namespace|APIService|CustomResourceDefinition)$/;
export const isJudged = (resource: Pick<Resource, 'apiVersion' | 'kind'>) =>
  travels(resource) || !isBuiltIn(resource) || WITH_STATUS.test(resource.kind);

/** What cannot be watched is computed on demand, as metrics are. */
export const surveyedKinds = (resources: readonly DiscoveredResource[], namespace: string): Resource[] =>
  resources.filter(
    (each) =>
      each.preferred && each.verbs.includes('watch') && each.kind !== 'Event' && (each.namespaced || !namespace),
  );

const MAX_LOGS = 10;

export async function survey(client: Client, scope: Scope): Promise<Survey> {
  const { verdicts, unseen } = await examineAll(client, scope);
  const diagnoses = verdicts.map(({ diagnosis }) => diagnosis).filter(({ healthy }) => !healthy);
  const causes = groupByCause(diagnoses);
  const withLog = ({ finding, objects }: RootCause) =>
    addLog(client, finding, { namespace: objects[0]?.namespace ?? '', unseen });
  await Promise.all(
    causes
      .filter(({ finding }) => finding.log)
      .slice(0, MAX_LOGS)
      .map(withLog),
  );
  const examined = verdicts.filter(({ object }) => object).length;
  return { namespace: scope.namespace, stuck: causes.length > 0, causes, diagnoses, examined, unseen };
}

/** A verdict on everything in the scope, healthy or not. A refused request has no `object`. */
export async function examineAll(
  client: Client,
  scope: Scope,
  source = snapshotSource(client, scope.namespace),
): Promise<{ verdicts: { object?: KubeObject; diagnosis: Diagnosis }[]; unseen: string[] }> {
  const { namespace, selector } = scope;
  const { resources, failed } = await discover(client).catch(async (error) => {
    if (!(error instanceof ApiError) || error.code !== 401) throw error;
    throw new Error((await explainCredentials(client.connection, Date.now())).message);
  });
  const kinds = surveyedKinds(resources, namespace);
  const [own, listed, journal] = await Promise.all([
    ownNamespace(client, namespace),
    listAll(client, source, kinds, namespace),
    fetchAllRefusals(client),
  ]);
  const selected = [...own, ...listed.objects].filter(
    ({ metadata }) => !selector || matchesSelector(selector, metadata.labels),
  );
  const objects = topmost(selected.filter((object) => isJudged(object) || isDeleting(object)));

  const ofNamespaces = [...groupBy(objects, ({ metadata }) => metadata.namespace)].map(async ([where, some]) => {
    const around = { ...(await gatherFacts(source, where || namespace || 'default')), refusals: journal ?? [] };
    const facts = await lookCloser(
      client,
      some.map((object) => ({ object, pods: podsAround(object, around) })),
      around,
    );
    return some.map((object) => ({ object, diagnosis: diagnose(object, facts) }));
  });
  const refused = refusedRequests(journal ?? [], resources, scope, selected).map((diagnosis) => ({ diagnosis }));
  const verdicts = [...(await Promise.all(ofNamespaces)).flat(), ...refused];
  const unseen = new Set([
    ...listed.unseen,
    ...[...failed].map(([apiVersion, error]) => `the kinds of ${apiVersion}: ${messageOf(error)}`),
    ...(journal ? [] : ['refused requests: this cluster shows no journal']),
    ...verdicts.flatMap(({ diagnosis }) => diagnosis.unseen).map(inGeneral),
  ]);
  return { verdicts, unseen: [...unseen] };
}

/** One line stands for all Services whose sockets are unknown for one reason. */
const inGeneral = (line: string) =>
  line.replace(/behind service\/\S+/, 'behind some Services').replace(/only \d+ of \d+/, 'only some');

/** A mistyped namespace is empty, and must not pass for one in which all is well. */
async function ownNamespace(client: Client, name: string): Promise<KubeObject[]> {
  if (!name) return [];
  try {
    const found = await client.find(Namespaces, { name });
    if (!found) throw new Error(`there is no namespace ${name}`);
    return isDeleting(found) ? [found] : [];
  } catch (error) {
    if (isForbidden(error)) return [];
    throw error;
  }
}

async function listAll(client: Client, source: Source, kinds: readonly Resource[], namespace: string) {
  const failures: { name: string; why: string }[] = [];
  const list = async (kind: Resource) => {
    try {
      // The content of Secrets and ConfigMaps stays where it is.
      return isJudged(kind)
        ? await source.list(kind, namespace)
        : (await client.list(kind, { namespace, metadataOnly: true })).items.map((each) => ({
            ...each,
            apiVersion: kind.apiVersion,
            kind: kind.kind,
          }));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      failures.push({ name: qualifiedName(kind), why: error.code === 403 ? 'you may not list them' : error.message });
      return undefined;
    }
  };
  const lists = await Promise.all(kinds.map(list));
  if (!kinds.some((kind, index) => travels(kind) && lists[index])) {
    const where = namespace ? `the namespace ${namespace}` : 'all namespaces';
    throw new Error(`cannot list any workloads in ${where}: ${failures[0]?.why ?? 'the cluster serves none'}`);
  }
  const unseen = [...groupBy(failures, ({ why }) => why)].map(
    ([why, same]) =>
      `${same
        .map(({ name }) => name)
        .sort()
        .join(', ')}: ${why}`,
  );
  return { objects: lists.flatMap((objects) => objects ?? []), unseen };
}

/** A refused request has no labels, so with a selector it counts only if it is for an object that was selected. */
export function refusedRequests(
  journal: readonly RefusedRequest[],
  resources: readonly Resource[],
  { namespace, selector }: Scope,
  selected: readonly KubeObject[],
): Diagnosis[] {
  const now = Date.now();
  return journal
    .filter((refusal) => (!namespace || refusal.namespace === namespace) && stands(refusal, now))
    .flatMap((refusal) => {
      const { kind = refusal.resource } =
        resources.find((each) => each.plural === refusal.resource && groupOf(each) === refusal.group) ?? {};
      const isForIt = (object: KubeObject) =>
        object.kind === kind &&
        object.metadata.name === refusal.name &&
        (object.metadata.namespace ?? '') === refusal.namespace;
      if (selector && !selected.some(isForIt)) return [];
      const diagnosis = diagnoseRefusal(refusal, refusal.name ? labelOf(kind, refusal.name) : refusal.resource, now);
      const findings = diagnosis.findings.map((finding) => ({
        ...finding,
        message: `${diagnosis.notes[0]} ${finding.message}`,
      }));
      return { ...diagnosis, findings };
    });
}

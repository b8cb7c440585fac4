// What `why --all` finds, and the healthy workloads too, taken from the page's copy of the cluster.
import { setImmediate as breathe } from 'node:timers/promises';
import {
  ApiError,
  controllerOf,
  isDeleting,
  type KubeObject,
  messageOf,
  Namespaces,
  objectKey,
  type Resource,
  Services,
} from '@coracle/api';
import { type Client, type Discovery, discover } from '@coracle/client';
import { topmost } from '../../diagnose/causes.ts';
import { diagnose } from '../../diagnose/diagnose.ts';
import { isBuiltIn, typedName } from '../../diagnose/other-kinds.ts';
import { isAnsweredByAgents } from '../../diagnose/traffic.ts';
import type { Diagnosis } from '../../diagnosis.ts';
import { gatherFacts, groupBy } from '../../observe/facts.ts';
import { fetchAllRefusals } from '../../observe/journal.ts';
import { is, qualifiedName, travels } from '../../subject.ts';
import { isJudged, refusedRequests, surveyedKinds } from '../../survey.ts';
import { keyOf } from '../protocol.ts';
import { Closeups } from './closeups.ts';
import { ifUnlisted, type Round } from './mirror.ts';

export interface Verdict {
  diagnosis: Diagnosis;
  /** Absent for a refused request. */
  object?: KubeObject;
}

export interface Stock {
  /** By `keyOf`. */
  verdicts: Map<string, Verdict>;
  /** No kind of workload may be listed. */
  isForbidden: boolean;
  unseen: string[];
}

/** Ends the subject of a request that was refused before its name was read. */
export const NO_NAME = '/(no name)';

const DISCOVERY_STANDS_MS = 15_000;
/** The streams of all tabs wait while this process computes. */
const SLICE_MS = 20;

export class Stocktaker {
  readonly #client: Client;
  readonly #closeups: Closeups;
  #discovery: { found: Discovery; at: number } | undefined;

  constructor(client: Client) {
    this.#client = client;
    this.#closeups = new Closeups(client);
  }

  async take(round: Round, scope: string): Promise<Stock> {
    const { resources, failed } = await this.#discover();
    const [listed, journal, namespaces = []] = await Promise.all([
      listAll(round, surveyedKinds(resources, scope), scope),
      fetchAllRefusals(this.#client),
      scope ? round.list(Namespaces, '').catch(ifUnlisted) : [],
    ]);
    const own = namespaces.filter(({ metadata }) => metadata.name === scope);
    const objects = topmost([...own, ...listed.objects].filter((object) => isJudged(object) || isDeleting(object)));
    const groups = [];
    for (const [namespace, some] of groupBy(objects, ({ metadata }) => metadata.namespace ?? '')) {
      const facts = { ...(await gatherFacts(round, namespace || scope || 'default')), refusals: journal ?? [] };
      groups.push({ objects: some, facts });
    }
    await this.#closeups.renew(groups);

    const verdicts = new Map<string, Verdict>();
    let sliceBegan = performance.now();
    for (const group of groups) {
      const facts = this.#closeups.addTo(group);
      for (const object of group.objects) {
        const diagnosis = { ...diagnose(object, facts), subject: typedName(object) };
        this.#closeups.note(object, diagnosis);
        if (isListed(object, diagnosis)) verdicts.set(keyOf(diagnosis), { diagnosis, object });
        if (performance.now() - sliceBegan > SLICE_MS) sliceBegan = await breathe().then(() => performance.now());
      }
    }
    // The latest comes first. What is wrong with the stored object says more than a change to it that was refused.
    for (const refused of refusedRequests(journal ?? [], resources, { namespace: scope }, [])) {
      const diagnosis = asRow(refused);
      if (verdicts.get(keyOf(diagnosis))?.diagnosis.stuck !== true) verdicts.set(keyOf(diagnosis), { diagnosis });
    }
    const unseen = [
      ...listed.unseen,
      ...[...failed].map(([apiVersion, error]) => `the kinds of ${apiVersion}: ${messageOf(error)}`),
      ...(journal ? [] : ['refused requests: this cluster shows no journal']),
    ];
    return { verdicts, isForbidden: !listed.hasWorkloads, unseen };
  }

  async #discover(): Promise<Discovery> {
    if (this.#discovery && this.#discovery.at > performance.now() - DISCOVERY_STANDS_MS) return this.#discovery.found;
    const found = await discover(this.#client);
    // An outage that began halfway is no news about the kinds.
    const outage = [...found.failed.values()].find((error) => !(error instanceof ApiError));
    if (outage && found.failed.has('v1')) throw outage;
    this.#discovery = { found, at: performance.now() };
    return found;
  }
}

function isListed(object: KubeObject, { stuck, healthy }: Diagnosis): boolean {
  // Each rollout deletes pods, which is news only if it fails.
  if (isDeleting(object) && controllerOf(object)) return stuck;
  return !healthy || isAlwaysListed(object);
}

/** The rest, such as nodes, volumes and the cluster's own two Services, are listed only when something is amiss. */
function isAlwaysListed(object: KubeObject): boolean {
  if (is(Services, object)) return !isAnsweredByAgents(object) && objectKey(object.metadata) !== 'default/kubernetes';
  return object.metadata.namespace !== undefined || !isBuiltIn(object);
}

/** Its findings lose the age of the request, which would change them every second. The notes have it. */
function asRow(refused: Diagnosis): Diagnosis {
  const { subject, findings, message } = refused;
  return {
    ...refused,
    subject: subject.includes('/') ? subject : subject + NO_NAME,
    findings: findings.map((finding) => ({ ...finding, message })),
  };
}

async function listAll(round: Round, kinds: readonly Resource[], scope: string) {
  const failures: { name: string; why: string }[] = [];
  async function list(kind: Resource): Promise<readonly KubeObject[] | undefined> {
    try {
      return await (isJudged(kind) ? round.list(kind, scope) : round.listMetadata(kind, scope));
    } catch (error) {
      // One broken kind, such as one whose conversion webhook is down, must not hide the others.
      if (!(error instanceof ApiError) || error.code === 401 || (travels(kind) && error.code >= 500)) throw error;
      failures.push({ name: qualifiedName(kind), why: error.code === 403 ? 'you may not list them' : error.message });
      return undefined;
    }
  }
  const lists = await Promise.all(kinds.map(list));
  const namesOf = (same: typeof failures) => same.map(({ name }) => name).sort();
  return {
    objects: lists.flatMap((objects) => objects ?? []),
    hasWorkloads: kinds.some((kind, index) => travels(kind) && lists[index]),
    unseen: [...groupBy(failures, ({ why }) => why)].map(([why, same]) => `${namesOf(same).join(', ')}: ${why}`).sort(),
  };
}

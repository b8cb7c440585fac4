// The map of a namespace: Ingress → Service → workload → pods → what they mount. A link is broken only on evidence: a
// verdict of `why`, or an object that is named and is not in a list that could be read.
import {
  backendResolver,
  ConfigMaps,
  CronJobs,
  controllerOf,
  DaemonSets,
  Deployments,
  type Ingress,
  Ingresses,
  isDeleting,
  isPodTerminal,
  Jobs,
  type KubeObject,
  type Labels,
  type Pod,
  type PodSpec,
  Pods,
  ReplicaSets,
  ReplicationControllers,
  type Resource,
  Secrets,
  type Service,
  StatefulSets,
} from '@coracle/api';
import { topmost } from '../../diagnose/causes.ts';
import { podsAround } from '../../diagnose/diagnose.ts';
import { type Finding, plural, STEPS } from '../../diagnosis.ts';
import { type Facts, gatherFacts, groupBy } from '../../observe/facts.ts';
import { is, labelOf, labelOfObject } from '../../subject.ts';
import { keyOf, type MapBox, type MapLink, type NamespaceMap, stateOf } from '../protocol.ts';
import { type Board, clip } from './board.ts';
import { type Graph, toLanes } from './lanes.ts';
import { ifUnlisted, type Round } from './mirror.ts';
import { type Mount, mountsOf } from './mounts.ts';
import { matchesSearch, summarizePod, troubleFirst, worstOf } from './pods.ts';

const WORKLOAD_KINDS: Resource[] = [
  Deployments,
  StatefulSets,
  DaemonSets,
  CronJobs,
  Jobs,
  ReplicaSets,
  ReplicationControllers,
  Pods,
];
const MAX_LANES = 40;
const MAX_DOTS = 6;
const MAX_FAULT = 300;
const INGRESS_FAULTS = /^(NoIngressClass|ProxyNotRunning|NoRoom|MissingSecret|BadCertificate|RouteConflict|BadRule)$/;

export async function mapOf(
  where: { source: Round; scope: string; search: string },
  board: Board,
): Promise<NamespaceMap> {
  const { source, scope: namespace, search } = where;
  const [facts, ingresses = [], configMaps, secrets, ...lists] = await Promise.all([
    gatherFacts(source, namespace),
    source.list(Ingresses, namespace).catch(ifUnlisted),
    source.listMetadata(ConfigMaps, namespace).catch(ifUnlisted),
    source.listMetadata(Secrets, namespace).catch(ifUnlisted),
    ...WORKLOAD_KINDS.map((kind) => source.list(kind, namespace).catch(ifUnlisted)),
  ]);
  const stored = {
    ConfigMap: byName(configMaps),
    Secret: byName(secrets),
    PersistentVolumeClaim: byName(facts.claims),
  };
  const drawing = new Drawing(namespace, board, facts, stored);
  for (const workload of topmost(lists.flatMap((list) => list ?? [])).filter(isWhole)) drawing.addWorkload(workload);
  for (const service of facts.services ?? []) drawing.addService(service);
  for (const ingress of ingresses) drawing.addIngress(ingress);

  const lanes = toLanes(drawing, (boxes) =>
    matchesSearch(
      search,
      boxes.flatMap(({ id, caption }) => [id, caption]),
    ),
  );
  return { namespace, lanes: lanes.slice(0, MAX_LANES), laneCount: lanes.length };
}

/** `topmost` keeps a workload's pod that is being deleted, which here is drawn among the others. */
const isWhole = (object: KubeObject) => !(is(Pods, object) && isDeleting(object) && controllerOf(object));

const byName = <T extends KubeObject>(objects: readonly T[] | undefined) =>
  objects && new Map(objects.map((object) => [object.metadata.name, object]));

type Stored = Record<Mount['kind'], ReadonlyMap<string, KubeObject> | undefined>;

class Drawing implements Graph {
  readonly boxes = new Map<string, MapBox>();
  readonly links: MapLink[] = [];
  readonly #namespace: string;
  readonly #board: Board;
  readonly #facts: Facts;
  readonly #stored: Stored;
  readonly #services: ReadonlyMap<string, Service> | undefined;
  /** By `key=value`, the workloads whose pods have that label, or would. */
  readonly #labelled = new Map<string, { id: string; labels: Labels }[]>();

  constructor(namespace: string, board: Board, facts: Facts, stored: Stored) {
    this.#namespace = namespace;
    this.#board = board;
    this.#facts = facts;
    this.#stored = stored;
    this.#services = byName(facts.services);
  }

  addWorkload(workload: KubeObject): void {
    const { id, stuck } = this.#addObject(workload, 'Workload');
    const pods = podsAround(workload, this.#facts);
    const template = templateOf(workload);
    for (const { labels = {} } of [template?.metadata ?? {}, ...pods.map((pod) => pod.metadata)]) {
      for (const pair of Object.entries(labels).map((each) => each.join('='))) {
        if (!this.#labelled.get(pair)?.push({ id, labels })) this.#labelled.set(pair, [{ id, labels }]);
      }
    }

    const podsId = `pods of ${id}`;
    this.#addPods(podsId, pods);
    const live = pods.filter((pod) => !isPodTerminal(pod)).map((pod) => pod.spec);
    const specs = live.length > 0 || is(StatefulSets, workload) ? live : template?.spec ? [template.spec] : [];
    const mountFaults = mountsOf(specs).map((mount) => this.#addMount(podsId, mount, stuck));
    // A fault of traffic is the Service's link, and one that a mount explains is that mount's.
    const own = stuck.find(({ step }) => STEPS.indexOf(step) < STEPS.indexOf('traffic'));
    this.#link(id, podsId, mountFaults.some(Boolean) ? undefined : own?.message);
  }

  addService(service: Service): void {
    const { selector = {}, type, externalName, ports = [] } = service.spec;
    const caption =
      type === 'ExternalName' ? externalName : `Service, port ${ports.map(({ port }) => port).join(', ')}`;
    const { id, stuck } = this.#addObject(service, 'Service', ports.length > 0 || externalName ? caption : undefined);
    const fault = stuck.find(({ step }) => step === 'traffic')?.message;
    const pairs = type === 'ExternalName' ? [] : Object.entries(selector);
    const [fewest = []] = pairs
      .map((pair) => this.#labelled.get(pair.join('=')) ?? [])
      .sort((a, b) => a.length - b.length);
    const chosen = fewest.filter(({ labels }) => pairs.every(([key, value]) => labels[key] === value));
    for (const workload of new Set(chosen.map((each) => each.id))) this.#link(id, workload, fault);
    if (chosen.length > 0 || !fault) return;
    const nothing = `nothing behind ${id}`;
    const wanted = pairs.map((pair) => pair.join('=')).join();
    this.#add({ id: nothing, column: 'Workload', title: 'No match', caption: wanted, state: 'missing' });
    this.#link(id, nothing, fault);
  }

  /** An Ingress has a box for each Service that it leads to, so that it does not tie all applications into one lane. */
  addIngress(ingress: Ingress): void {
    const { rules = [], defaultBackend } = ingress.spec;
    const routes = [
      ...rules.flatMap(({ host = '', http }) =>
        (http?.paths ?? []).map(({ path = '/', backend }) => ({
          url: [path, host].filter(Boolean).join(' on '),
          backend,
        })),
      ),
      ...(defaultBackend ? [{ url: 'default', backend: defaultBackend }] : []),
    ];
    const resolve = backendResolver(ingress, (_, name) => this.#services?.get(name));
    for (const [name = '', own] of groupBy(routes, ({ backend }) => backend.service?.name)) {
      const id = `${labelOfObject(ingress)} to ${name}`;
      const { box, stuck } = this.#addObject(ingress, 'Ingress', own.map(({ url }) => url).join(', '), id);
      const service = labelOf('Service', name);
      if (!name) continue;
      if (!this.boxes.has(service)) this.#addAbsent(service, 'Service', name, this.#services !== undefined);

      // The rules are those of Coracle's own controller, and `why` knows which of them hold for this Ingress.
      const refusals = own
        .map(({ backend }) => resolve(backend))
        .flatMap((each) => ('fault' in each ? each.fault : []));
      const fault = stuck.find(
        ({ reason, message, cause }) =>
          (reason === 'MissingService' && cause?.summary.startsWith(`${service} `)) ||
          (reason === 'BadBackend' && refusals.some((text) => message.includes(text))),
      );
      const ofAllRoutes = stuck.find(({ reason }) => INGRESS_FAULTS.test(reason));
      this.#link(id, service, (fault ?? ofAllRoutes)?.message);
      // What holds up another of its routes is drawn in that route's lane.
      if (box.state === 'stuck' && !fault && !ofAllRoutes) box.state = 'unchecked';
    }
  }

  #addPods(id: string, pods: readonly Pod[]): void {
    const summaries = pods.map((pod) => summarizePod(pod, this.#facts)).sort(troubleFirst);
    const title = this.#facts.pods ? plural(pods.length, 'pod') : 'Not listed';
    const state = pods.length > 0 ? worstOf(summaries.map((pod) => pod.state)) : 'unchecked';
    this.#add({
      id,
      column: 'Pods',
      title,
      caption: summaries[0]?.word ?? '',
      state,
      pods: summaries.slice(0, MAX_DOTS),
    });
  }

  /** Returns what is broken about the link to it. */
  #addMount(from: string, { kind, name, isOptional }: Mount, stuck: readonly Finding[]): string | undefined {
    const id = labelOf(kind, name);
    const object = this.#stored[kind]?.get(name);
    const isMissing = this.#stored[kind] !== undefined && !object;
    const caption = kind === 'PersistentVolumeClaim' ? 'claim' : kind;
    if (object) this.#addObject(object, 'Mounts', caption);
    else if (isOptional)
      this.#add({ id: `${id}?`, column: 'Mounts', title: name, caption: `optional ${caption}`, state: 'unchecked' });
    else this.#addAbsent(id, 'Mounts', name, isMissing, caption);
    const blamed = stuck.find(({ message }) => names(message, kind, name))?.message;
    const fault = blamed ?? (isMissing && !isOptional ? `The ${kind} ${name} does not exist.` : undefined);
    this.#link(from, object || !isOptional ? id : `${id}?`, fault);
    return fault;
  }

  #addObject(object: KubeObject, column: MapBox['column'], caption = object.kind, id = labelOfObject(object)) {
    const subject = labelOfObject(object);
    const entry = this.#board.entries.get(keyOf({ namespace: this.#namespace, subject }));
    // A refused change breaks no link.
    const diagnosis = entry?.object && entry.diagnosis;
    const state = diagnosis ? stateOf(diagnosis) : 'unchecked';
    const box = this.#add({ id, column, title: object.metadata.name, caption, state, subject });
    return { id, box, stuck: diagnosis?.stuck ? diagnosis.findings : [] };
  }

  #addAbsent(id: string, column: MapBox['column'], title: string, isMissing: boolean, noun: string = column): void {
    const caption = isMissing ? `no such ${noun}` : `${noun}, not checked`;
    this.#add({ id, column, title, caption, state: isMissing ? 'missing' : 'unchecked' });
  }

  #add(whole: MapBox): MapBox {
    const box = { ...whole, caption: clip(whole.caption, MAX_FAULT) };
    this.boxes.set(box.id, box);
    return box;
  }

  #link(from: string, to: string, fault: string | undefined): void {
    this.links.push({ from, to, fault: fault && clip(fault, MAX_FAULT) });
  }
}

/** As in `secret "db" not found`, `key colour in ConfigMap shop/db` and `claim db (storage class fast)`. */
function names(message: string, kind: Mount['kind'], name: string): boolean {
  const noun = kind === 'PersistentVolumeClaim' ? 'claim' : kind;
  const mentions = message.matchAll(new RegExp(`${noun} "?(?:[a-z0-9-]+/)?([a-z0-9.-]*[a-z0-9])`, 'gi'));
  return [...mentions].some(([, mentioned]) => mentioned === name);
}

function templateOf(object: KubeObject): { metadata?: { labels?: Labels }; spec?: PodSpec } | undefined {
  if (is(Pods, object)) return undefined;
  if (is(CronJobs, object)) return object.spec.jobTemplate.spec?.template;
  const hasTemplate =
    is(Deployments, object) ||
    is(StatefulSets, object) ||
    is(DaemonSets, object) ||
    is(Jobs, object) ||
    is(ReplicaSets, object) ||
    is(ReplicationControllers, object);
  return hasTemplate ? object.spec.template : undefined;
}

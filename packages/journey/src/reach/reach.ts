// `coracle why SOURCE --to TARGET`. It sends no traffic: it follows the way that a connection would take.
import { isPodActive, isSidecar, type Pod, Pods, Services } from '@coracle/api';
import type { Client } from '@coracle/client';
import { explainAbsence } from '../observe/absence.ts';
import { gatherFacts, podsOf } from '../observe/facts.ts';
import { labelOf, resolveSubject, type Subject } from '../subject.ts';
import { arrive, type Destination, LOCALHOST, type Walk } from './arrival.ts';
import { checkResolvers, lookUp } from './names.ts';
import { Path, type Reach } from './path.ts';
import { Reader } from './reader.ts';
import { parseTarget, portsMeant, type Target, type WantedPort } from './target.ts';
import { throughService } from './through-service.ts';

const MAX_ALIASES = 5;

export interface Ends {
  /** `KIND/NAME` of a pod or workload, or a pod's bare name. */
  source: string;
  namespace: string;
  target: string;
  /** Of a target that is given as `KIND/NAME`. The default is the source's. */
  targetNamespace?: string | undefined;
}

export async function whyUnreachable(
  client: Client,
  { source, namespace, target, targetNamespace }: Ends,
): Promise<Reach> {
  const to = parseTarget(target);
  const from = await resolveSubject(client, source.includes('/') ? source : `pod/${source}`, namespace);
  const label = labelOf(from.resource.kind, from.name);
  if (from.resource === Services)
    throw new Error(`${label} makes no connections; give a pod or workload as the source`);
  const [reader, path] = [new Reader(client), new Path()];
  const sources = await runningPodsOf({ reader, path }, from, 'source');
  const [first] = sources;
  if (first) {
    const { metadata, spec, status } = first;
    path.pass(
      'source',
      sources.length > 1 ? `${sources.length} pods` : `${status.podIP ?? metadata.name} on ${spec.nodeName}`,
    );
    await follow({ reader, path, sources }, to, namespace, targetNamespace ?? namespace);
  }
  return path.conclude(`${label} → ${target}`, namespace);
}

async function follow(walk: Walk, target: Target, namespace: string, targetNamespace: string): Promise<void> {
  if (isLoopback(target)) return toItself(walk, target, target.form === 'address' ? target.name : LOCALHOST);
  if (target.form === 'address') return toAddress(walk, target.name, target, namespace);
  if (target.form === 'host') return toHost(walk, target.name, target, namespace);
  const subject = await resolveSubject(walk.reader.client, target.name, targetNamespace);
  if (subject.resource !== Services) return toPods(walk, await runningPodsOf(walk, subject, 'endpoints'), target);
  // The name of a Service has no dot, so one can only lead to a namespace.
  const host = subject.name.includes('.') ? subject.name : `${subject.name}.${targetNamespace}`;
  return toHost(walk, `${host}.svc`, target, namespace);
}

const isLoopback = ({ form, name }: Target) =>
  form === 'address' ? name.startsWith('127.') : /^localhost\.?$/.test(name);

/** Each source to itself, on `loopback` or else on its own address. */
async function toItself(walk: Walk, wanted: WantedPort, loopback?: string): Promise<void> {
  walk.path.pass('name', 'the pod itself');
  const destinations = destinationsIn(walk.sources, wanted).map((each) => ({
    ...each,
    address: loopback ?? each.address,
  }));
  await arrive(walk, destinations, (source, { pod }) => pod === source);
}

async function toHost(walk: Walk, written: string, port: WantedPort, namespace: string): Promise<void> {
  const isAliased = ({ spec }: Pod) => spec.hostAliases?.some(({ hostnames }) => hostnames?.includes(written));
  if (walk.sources.some(isAliased))
    return walk.path.skip('name', `the pod's hostAliases give ${written} an address; ask for that`);
  // A pod's /etc/hosts has its own host name, and is read before any DNS server is asked.
  const isNamed = ({ metadata, spec }: Pod) => !spec.hostNetwork && (spec.hostname ?? metadata.name) === written;
  if (walk.sources.every(isNamed)) return toItself(walk, port);
  let host = written;
  for (let aliases = 0; aliases < MAX_ALIASES; aliases++) {
    const named = await lookUp(walk, host, namespace);
    if (!named) return;
    const { service, hostname } = named;
    const { name, namespace: where } = service.metadata;
    await checkResolvers(walk, `${hostname ? `${hostname}.` : ''}${name}.${where}.svc`);
    if (service.spec.type !== 'ExternalName') return throughService(walk, service, port, hostname);
    // The search list does not apply to the name that an alias leads to.
    host = `${service.spec.externalName?.toLowerCase().replace(/\.$/, '')}.`;
    walk.path.remark(`service/${name} is an alias of ${host}`);
    if (host.endsWith('.svc.'))
      walk.path.remark(`An alias is not completed, so write it in full: ${host}cluster.local`);
  }
  walk.path.skip('name', `${written} leads through more than ${MAX_ALIASES} aliases`);
}

async function toAddress(walk: Walk, address: string, port: WantedPort, namespace: string): Promise<void> {
  const { reader, path } = walk;
  const services = (await reader.list(Services)) ?? (await reader.list(Services, namespace));
  const service = services?.find(({ spec }) => spec.clusterIP === address);
  if (service) return throughService(walk, service, port);
  const pods = (await reader.list(Pods)) ?? (await reader.list(Pods, namespace));
  const pod = pods?.find((each) => isRunning(each) && !each.spec.hostNetwork && each.status.podIP === address);
  if (pod) return toPods(walk, [pod], port);
  path.skip('endpoints', `${address} is no cluster IP or pod's address that you may see`);
}

const toPods = (walk: Walk, pods: readonly Pod[], wanted: WantedPort) => arrive(walk, destinationsIn(pods, wanted));

function destinationsIn(pods: readonly Pod[], wanted: WantedPort): Destination[] {
  return pods.flatMap((pod): Destination[] => {
    const containers = [...pod.spec.containers, ...(pod.spec.initContainers ?? []).filter(isSidecar)];
    const declared = containers.flatMap(({ ports = [] }) =>
      ports.map((port) => ({ ...port, port: port.containerPort })),
    );
    const meant = portsMeant(declared, wanted);
    const ports = meant.length === 0 && typeof wanted.port === 'number' ? [{ ...wanted, port: wanted.port }] : meant;
    if (ports.length === 0)
      throw new Error(
        `pod/${pod.metadata.name} declares no ${wanted.port ? 'such ' : ''}port, so give one by number, as in :8080`,
      );
    return ports.map(({ port, protocol = 'TCP' }) => ({ address: pod.status.podIP ?? '', port, protocol, pod }));
  });
}

const isRunning = (pod: Pod) => isPodActive(pod) && Boolean(pod.status.podIP);

/** A Job that could not connect has ended by the time that somebody asks. Its address may be another pod's by now. */
function lastEnded(pods: readonly Pod[]): Pod | undefined {
  const createdAt = ({ metadata }: Pod) => metadata.creationTimestamp ?? '';
  const last = pods.toSorted((a, b) => createdAt(a).localeCompare(createdAt(b))).at(-1);
  if (!last?.spec.nodeName || !['Succeeded', 'Failed'].includes(last.status.phase ?? '')) return undefined;
  return last.spec.hostNetwork ? last : { ...last, status: { ...last.status, podIP: undefined } };
}

/** If there is none, the path says why. */
async function runningPodsOf(
  { reader, path }: Omit<Walk, 'sources'>,
  subject: Subject,
  hop: 'source' | 'endpoints',
): Promise<Pod[]> {
  const { client } = reader;
  const { resource, namespace, name } = subject;
  const label = labelOf(resource.kind, name);
  const object = await client.find(resource, subject);
  if (!object) throw new Error(await explainAbsence(client, subject, true));
  const all = podsOf(object, await gatherFacts(reader.source, namespace));
  const pods = all.filter(isRunning);
  if (pods.length > 0) return pods;
  const ended = hop === 'source' ? lastEnded(all) : undefined;
  if (ended) {
    path.remark(`pod/${ended.metadata.name} has ended. This is the way that a pod like it would find now.`);
    return [ended];
  }
  const { findings } = await reader.diagnose(resource, object);
  if (findings.length === 0) throw new Error(`${label} has no running pod that you may see`);
  for (const finding of findings) path.block(hop, finding);
  return [];
}

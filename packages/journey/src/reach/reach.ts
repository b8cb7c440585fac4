// `coracle why SOURCE --to TARGET`. It sends no traffic: it follows the way that a connection would take.
import { isPodActive, isSidecar, type Pod, Pods, Services } from '@coracle/api';
import type { Client } from '@coracle/client';
import { explainAbsence } from '../observe/absence.ts';
import { gatherFacts, podsOf } from '../observe/facts.ts';
import { labelOf, resolveSubject, type Subject } from '../subject.ts';
import { arrive, type Destination, type Walk } from './arrival.ts';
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
  const [reader, path] = [new Reader(client), new Path()];
  const sources = await runningPodsOf({ reader, path }, from, 'source');
  if (sources.length > 0) {
    path.pass(
      'source',
      sources.length > 1 ? `${sources.length} pods` : `${sources[0]?.status.podIP} on ${sources[0]?.spec.nodeName}`,
    );
    await follow({ reader, path, sources }, to, namespace, targetNamespace ?? namespace);
  }
  return path.conclude(`${label} → ${target}`, namespace);
}

async function follow(walk: Walk, target: Target, namespace: string, targetNamespace: string): Promise<void> {
  if (target.form === 'address') return toAddress(walk, target.name, target, namespace);
  if (target.form === 'host') return toHost(walk, target.name, target, namespace);
  const subject = await resolveSubject(walk.reader.client, target.name, targetNamespace);
  if (subject.resource !== Services) return toPods(walk, await runningPodsOf(walk, subject, 'endpoints'), target);
  // The name of a Service has no dot, so one can only lead to a namespace.
  const host = subject.name.includes('.') ? subject.name : `${subject.name}.${targetNamespace}`;
  return toHost(walk, `${host}.svc`, target, namespace);
}

async function toHost(walk: Walk, written: string, port: WantedPort, namespace: string): Promise<void> {
  const isAliased = ({ spec }: Pod) => spec.hostAliases?.some(({ hostnames }) => hostnames?.includes(written));
  if (walk.sources.some(isAliased))
    return walk.path.skip('name', `the pod's hostAliases give ${written} an address; ask for that`);
  let host = written;
  for (let aliases = 0; aliases < MAX_ALIASES; aliases++) {
    const named = await lookUp(walk, host, namespace);
    if (!named) return;
    const { service, hostname } = named;
    await checkResolvers(walk, service);
    if (service.spec.type !== 'ExternalName') return throughService(walk, service, port, hostname);
    // The search list does not apply to the name that an alias leads to.
    host = `${service.spec.externalName?.toLowerCase().replace(/\.$/, '')}.`;
    walk.path.remark(`service/${service.metadata.name} is an alias of ${host}`);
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

async function toPods(walk: Walk, pods: readonly Pod[], wanted: WantedPort): Promise<void> {
  const destinations = pods.flatMap((pod): Destination[] => {
    const containers = [...pod.spec.containers, ...(pod.spec.initContainers ?? []).filter(isSidecar)];
    const declared = containers.flatMap(({ ports = [] }) =>
      ports.map((port) => ({ ...port, port: port.containerPort })),
    );
    const meant = portsMeant(declared, wanted);
    const ports = meant.length === 0 && typeof wanted.port === 'number' ? [{ ...wanted, port: wanted.port }] : meant;
    if (ports.length === 0)
      throw new Error(`pod/${pod.metadata.name} declares no such port, so give one by number, as in :8080`);
    return ports.map(({ port, protocol = 'TCP' }) => ({ address: pod.status.podIP ?? '', port, protocol, pod }));
  });
  await arrive(walk, destinations);
}

const isRunning = (pod: Pod) => isPodActive(pod) && Boolean(pod.status.podIP);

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
  const pods = podsOf(object, await gatherFacts(reader.source, namespace)).filter(isRunning);
  if (pods.length > 0) return pods;
  const { findings } = await reader.diagnose(resource, object);
  if (findings.length === 0) throw new Error(`${label} has no running pod that you may see`);
  for (const finding of findings) path.block(hop, finding);
  return [];
}

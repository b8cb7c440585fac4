// From a Service's port to the pods behind it, chosen as each node's proxy chooses them.
import {
  type Endpoint,
  EndpointSlices,
  isEndpointReady,
  isPodActive,
  type Pod,
  Pods,
  SERVICE_NAME_LABEL,
  type Service,
  type ServiceBackend,
  type ServicePort,
  Services,
  unproxiedLabel,
  usableEndpoints,
} from '@coracle/api';
import { isAnsweredByAgents, refusedRules } from '../diagnose/traffic.ts';
import { plural } from '../diagnosis.ts';
import { gatherFacts } from '../observe/facts.ts';
import { labelOfObject } from '../subject.ts';
import { arrive, type Destination, type Walk } from './arrival.ts';
import { toClusterDns } from './names.ts';
import { portsMeant, type WantedPort } from './target.ts';

type Candidate = Destination & Pick<Endpoint, 'conditions' | 'nodeName' | 'hostname'>;

/** `hostname` picks one member of the Service by its own DNS name, which leads straight to it. */
export async function throughService(
  walk: Walk,
  service: Service,
  wanted: WantedPort,
  hostname?: string,
): Promise<void> {
  const { path } = walk;
  const label = labelOfObject(service);
  const isDirect = service.spec.clusterIP === 'None' || hostname !== undefined;
  const leftTo = unproxiedLabel(service.metadata);
  if (leftTo && !isDirect) return path.skip('service', `its label ${leftTo} leaves ${label} to another proxy`);

  const ports = portsMeant(service.spec.ports ?? [], wanted);
  if (isDirect && typeof wanted.port === 'number') {
    // Nothing rewrites the port, so the client's own number is what counts.
    path.pass('service', `${label} leads straight to its pods`);
    const direct = { port: wanted.port, protocol: ports[0]?.protocol ?? wanted.protocol ?? 'TCP' };
    const moved = ports.find(({ port, targetPort }) => typeof targetPort === 'number' && targetPort !== port);
    if (moved)
      path.remark(`A pod's own address is reached on its own port: targetPort ${moved.targetPort} does not apply.`);
    return toEndpoints(walk, service, { direct, hostname });
  }
  if (ports.length === 0 && isDirect)
    throw new Error(`${label} leads straight to its pods, on any port, so give one by number, as in :8080`);
  if (ports.length === 0) return path.block('service', noSuchPort(service, wanted));
  for (const port of ports) {
    path.pass('service', isDirect ? `${label} leads straight to its pods` : describePort(service, port));
    if (isDirect && port.targetPort !== port.port)
      path.remark(`Connect to the pods' own port, ${port.targetPort}: nothing rewrites ${port.port} to it.`);
    if (isAnsweredByAgents(service)) await toClusterDns(walk, service, port);
    else await toEndpoints(walk, service, { port, hostname });
  }
}

/** The proxy heeds neither a Service's traffic policy nor its lack of a cluster IP. */
export async function throughIngressBackend(walk: Walk, { service, port }: ServiceBackend): Promise<void> {
  walk.path.pass('service', describePort(service, port));
  const choice = { port, hostname: undefined };
  const candidates = await candidatesOf(walk, service, choice);
  if (!candidates) return skipEndpoints(walk, service);
  const all = usableEndpoints(candidates);
  if (all.length === 0) return explainNoEndpoints(walk, service, choice);
  walk.path.pass('endpoints', plural(all.length, 'endpoint'));
  await arrive(walk, all);
}

const describePort = (service: Service, { port, protocol, targetPort }: ServicePort) =>
  `${labelOfObject(service)} ${port}/${protocol} → ${targetPort}`;

const skipEndpoints = ({ path }: Walk, { metadata }: Service) =>
  path.skip('endpoints', `you may not list the pods and EndpointSlices of ${metadata.namespace}`);

type Choice = ({ port: ServicePort } | { direct: Pick<Destination, 'port' | 'protocol'> }) & {
  hostname: string | undefined;
};

async function toEndpoints(walk: Walk, service: Service, choice: Choice): Promise<void> {
  const { path } = walk;
  const candidates = await candidatesOf(walk, service, choice);
  if (!candidates) return skipEndpoints(walk, service);
  const isProxied = service.spec.clusterIP !== 'None' && !choice.hostname;
  const isLocal = isProxied && service.spec.internalTrafficPolicy === 'Local';
  const chosenFor = ({ spec }: Pod) =>
    usable(
      candidates.filter(({ nodeName }) => !isLocal || nodeName === spec.nodeName),
      isProxied,
    );

  const all = usable(candidates, isProxied);
  if (all.length === 0) return explainNoEndpoints(walk, service, choice);
  const stranded = walk.sources.filter((source) => chosenFor(source).length === 0);
  for (const { metadata, spec } of stranded) {
    const message = `${labelOfObject(service)} has internalTrafficPolicy Local, and no ready pod on ${spec.nodeName}.`;
    path.block('endpoints', { reason: 'NoLocalEndpoints', message, pods: [metadata.name] });
  }
  path.pass('endpoints', plural(all.length, 'endpoint'));
  if (isProxied) await checkRulesLoaded(walk, service);
  const chosen = new Map(walk.sources.map((source) => [source, new Set(chosenFor(source))]));
  await arrive(walk, isLocal ? candidates : all, (source, each) => chosen.get(source)?.has(each) ?? false);
}

async function candidatesOf({ reader }: Walk, { metadata }: Service, choice: Choice): Promise<Candidate[] | undefined> {
  const [slices, pods] = await Promise.all([
    reader.list(EndpointSlices, metadata.namespace),
    reader.list(Pods, metadata.namespace),
  ]);
  if (!slices || !pods) return undefined;
  const byUid = new Map(pods.map((pod) => [pod.metadata.uid, pod]));
  const own = slices.filter(
    (slice) => slice.metadata.labels?.[SERVICE_NAME_LABEL] === metadata.name && slice.addressType === 'IPv4',
  );
  // Endpoints that are written by hand may name the address of any pod.
  const isByHand = own.some(({ endpoints }) => endpoints?.some(({ targetRef }) => !byUid.has(targetRef?.uid ?? '')));
  const others = isByHand ? ((await reader.list(Pods)) ?? pods) : [];
  const byAddress = new Map(
    others.filter((pod) => isPodActive(pod) && !pod.spec.hostNetwork).map((pod) => [pod.status.podIP, pod]),
  );

  return own.flatMap(({ ports, endpoints }) => {
    const { port, protocol = 'TCP' } =
      'direct' in choice ? choice.direct : (ports?.find(({ name = '' }) => name === (choice.port.name ?? '')) ?? {});
    if (!port) return [];
    return (endpoints ?? []).flatMap(({ addresses: [address = ''], targetRef, conditions, nodeName, hostname }) => {
      if (choice.hostname && choice.hostname !== (hostname ?? address.replaceAll('.', '-'))) return [];
      return {
        address,
        port,
        protocol,
        pod: byUid.get(targetRef?.uid ?? '') ?? byAddress.get(address),
        conditions,
        nodeName,
      };
    });
  });
}

/** DNS gives only the ready ones. */
const usable = (candidates: readonly Candidate[], isProxied: boolean): Candidate[] =>
  isProxied ? usableEndpoints(candidates) : candidates.filter(isEndpointReady);

/** The Service's own diagnosis says why, unless only this port or member is missing. */
async function explainNoEndpoints(walk: Walk, service: Service, choice: Choice): Promise<void> {
  const { findings } = await walk.reader.diagnose(Services, service);
  for (const finding of findings) walk.path.block('endpoints', finding);
  if (findings.length > 0) return;
  const what = choice.hostname
    ? `named ${choice.hostname}, so that name has no address`
    : `for port ${'port' in choice ? choice.port.port : choice.direct.port}`;
  walk.path.block('endpoints', {
    reason: 'NoEndpoints',
    message: `${labelOfObject(service)} has no ready endpoint ${what}.`,
  });
}

async function checkRulesLoaded(walk: Walk, service: Service): Promise<void> {
  const facts = await gatherFacts(walk.reader.source, service.metadata.namespace);
  const nodes = walk.sources.map(({ spec }) => spec.nodeName);
  for (const finding of refusedRules(service, facts)) {
    if (finding.evidence?.some(({ rows }) => rows.some(([node]) => nodes.includes(node))))
      walk.path.block('service', finding);
  }
}

function noSuchPort(service: Service, { port, protocol }: WantedPort) {
  const { ports = [] } = service.spec;
  const meant = ports.find(({ targetPort }) => port !== undefined && targetPort === port);
  const hint = meant && meant.port !== port ? ` That is the pods' own port: connect to ${meant.port}.` : '';
  const rows = ports.map((each) => [`${each.port}/${each.protocol}`, each.name ?? '', String(each.targetPort)]);
  return {
    reason: 'NoSuchPort',
    message: `${labelOfObject(service)} has no ${[protocol, 'port', port].filter(Boolean).join(' ')}.${hint}`,
    evidence: rows.length > 0 ? [{ title: 'It has', columns: ['PORT', 'NAME', 'TARGET'], rows }] : [],
  };
}

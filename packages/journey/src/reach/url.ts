// `coracle why URL`: the way of a request from the Ingress inward.
import {
  INGRESS_PROXY,
  type Ingress,
  IngressClasses,
  Ingresses,
  type IngressRoute,
  isPodReady,
  isServedByCoracle,
  matchesLabels,
  matchIngressRoute,
  Pods,
  routeIngresses,
  type Service,
  Services,
  wildcardOf,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import type { Finding } from '../diagnosis.ts';
import type { Walk } from './arrival.ts';
import { Path, type Reach } from './path.ts';
import { Reader } from './reader.ts';
import { throughIngressBackend } from './through-service.ts';

const MAX_RULES_SHOWN = 12;

/** `namespace` is where to look if the asker may not list the Ingresses of all. */
export async function whyUrl(client: Client, text: string, namespace: string): Promise<Reach> {
  if (!URL.canParse(text)) throw new Error('that is not a URL, such as http://shop.test/cart');
  const url = new URL(text);
  const walk = { reader: new Reader(client), path: new Path(), sources: [] };
  const route = await findRoute(walk, url, namespace);
  if (route) await followRoute(walk, url, route);
  // A password or a query may be a secret, and decides nothing.
  return walk.path.conclude(`${url.origin}${url.pathname}`, route?.ingress.metadata.namespace ?? namespace);
}

interface Found extends IngressRoute {
  isCoracles: boolean;
  /** All that its controller serves. */
  peers: readonly Ingress[];
}

async function findRoute({ reader, path }: Walk, url: URL, namespace: string): Promise<Found | undefined> {
  const everywhere = await reader.list(Ingresses);
  const ingresses = everywhere ?? (await reader.list(Ingresses, namespace));
  const services = (await reader.list(Services)) ?? (await reader.list(Services, namespace));
  if (!ingresses || !services)
    return void path.skip('ingress', `you may not list the Ingresses and Services of ${namespace}`);
  const direct = services.find((service) => leadsStraightTo(url, service));
  if (direct) {
    const { name, namespace: where } = direct.metadata;
    path.remark(`coracle why service/${name} -n ${where} says whether it serves.`);
    return void path.skip('ingress', `${url.host} leads to service/${name} in ${where}, past any Ingress`);
  }
  if (!everywhere) path.remark(`Only the Ingresses of ${namespace} were read. One elsewhere could take this URL.`);
  const classes = (await reader.list(IngressClasses)) ?? [];
  const byName = new Map(services.map((each) => [`${each.metadata.namespace}/${each.metadata.name}`, each]));

  const [ours, theirs] = [true, false].map((isCoracles) => {
    const peers = ingresses.filter((ingress) => isServedByCoracle(ingress, classes) === isCoracles);
    const table = routeIngresses(peers, (where, name) => byName.get(`${where}/${name}`));
    const route = matchIngressRoute(table, url.hostname, url.pathname);
    return route && { ...route, isCoracles, peers };
  });
  const found = [ours, theirs].find((route) => route?.host) ?? ours ?? theirs;
  if (found) return found;
  const missing = `no rule takes ${url.hostname}${url.pathname}`;
  if (!everywhere) return void path.skip('ingress', `in ${namespace}, ${missing}`);
  if (ingresses.some((ingress) => !isServedByCoracle(ingress, classes) && mayMatchAsPattern(ingress, url)))
    return void path.skip('ingress', `${missing} as plain text, but another controller may read a path as a pattern`);
  path.block('ingress', {
    reason: 'NoRoute',
    message: `Of all Ingresses, ${missing}.`,
    evidence: rulesNear(ingresses, url),
  });
  return undefined;
}

/** By one of the Service's own names, addresses or node ports. */
function leadsStraightTo({ hostname, port }: URL, { metadata: { name, namespace }, spec, status }: Service): boolean {
  if (name === INGRESS_PROXY.name && namespace === INGRESS_PROXY.namespace) return false;
  const hosts = [
    `${name}.${namespace}.svc`,
    `${name}.${namespace}.svc.cluster.local`,
    spec.clusterIP,
    ...(spec.externalIPs ?? []),
    ...(status?.loadBalancer?.ingress ?? []).map(({ ip }) => ip),
  ];
  return hosts.includes(hostname) || (spec.ports ?? []).some(({ nodePort }) => String(nodePort) === port);
}

const covers = (pattern: string | undefined, host: string) => pattern === host || pattern === wildcardOf(host);

const mayMatchAsPattern = ({ spec: { rules = [] } }: Ingress, { hostname }: URL) =>
  rules.some(
    ({ host, http }) =>
      (!host || covers(host, hostname)) && http?.paths.some(({ pathType }) => pathType === 'ImplementationSpecific'),
  );

/** Those for the URL's host if there are any, or else all. */
function rulesNear(ingresses: readonly Ingress[], { hostname }: URL): Finding['evidence'] {
  const all = ingresses.flatMap(({ metadata, spec: { rules = [] } }) =>
    rules.flatMap(({ host = '*', http }) =>
      (http?.paths ?? []).map(({ path = '/', pathType }) => [
        host,
        path,
        pathType,
        `${metadata.namespace}/${metadata.name}`,
      ]),
    ),
  );
  const near = all.filter(([host]) => covers(host, hostname));
  const rows = (near.length > 0 ? near : all).slice(0, MAX_RULES_SHOWN);
  return rows.length > 0 ? [{ title: 'There are rules for', columns: ['HOST', 'PATH', 'TYPE', 'INGRESS'], rows }] : [];
}

async function followRoute(walk: Walk, url: URL, route: Found): Promise<void> {
  const { path } = walk;
  const { ingress, host, match, backend, isCoracles } = route;
  const rule = match === 'Default' ? 'its default backend' : `${host || 'any host'}, ${match} ${route.path}`;
  path.pass('ingress', `ingress/${ingress.metadata.name} in ${ingress.metadata.namespace}: ${rule}`);
  const { findings } = await walk.reader.diagnose(Ingresses, ingress);
  const unserved = findings.filter(({ reason }) => /^(NoIngressClass|NoAddress|ProxyNotRunning|NoRoom)$/.test(reason));
  for (const finding of unserved) path.block('ingress', finding);
  const [{ ip, hostname: address = ip } = {}] = ingress.status.loadBalancer?.ingress ?? [];
  if (address && `${address}` !== url.host)
    path.remark(`Whether ${url.host} leads to ${address} on your machine was not checked.`);
  if (url.port && isCoracles)
    path.remark(`The proxy takes http on port 80 and https on 443, so something must forward ${url.port} to it.`);
  if (!address && unserved.length === 0)
    path.block('ingress', {
      reason: 'NoAddress',
      isStuck: false,
      message: 'No controller has given the Ingress an address yet.',
    });
  if (!isCoracles)
    path.skip(
      'ingress',
      (await walk.reader.list(IngressClasses))
        ? 'Coracle does not serve it, and another controller has rules of its own'
        : 'you may not list IngressClasses, which say what controller serves it',
    );
  if (/^(http|ws)s:/.test(url.protocol)) await checkCertificate(walk, url, route);

  if (!('fault' in backend))
    return throughIngressBackend({ ...walk, sources: isCoracles ? await proxyPods(walk) : [] }, backend);
  const missing = findings.find(
    ({ reason, cause }) =>
      reason === 'MissingService' && cause?.summary === `service/${/"(.*)"/.exec(backend.fault)?.[1]} is missing`,
  );
  if (missing) path.block('service', missing);
  else if (isCoracles)
    path.block('service', { reason: 'BadBackend', message: `The answer is 503, because ${backend.fault}.` });
  else path.skip('service', backend.fault);
}

async function checkCertificate(walk: Walk, { hostname }: URL, { peers, isCoracles }: Found): Promise<void> {
  const { path } = walk;
  const offers = peers.flatMap((ingress) => {
    const { tls = [], rules = [] } = ingress.spec;
    const isRuled = rules.length === 0 || rules.some(({ host }) => !host || covers(host, hostname));
    const entries = tls.filter(({ hosts = [] }) =>
      hosts.length > 0 ? hosts.some((host) => covers(host, hostname)) : isRuled,
    );
    return entries.flatMap(({ secretName }) => (secretName ? { ingress, secretName } : []));
  });
  if (offers.length === 0 && isCoracles) {
    const message = `No Ingress has a certificate for ${hostname}, so the proxy shows a placeholder, which clients refuse. Name a Secret under spec.tls, or use http.`;
    return path.block('tls', { reason: 'NoCertificate', message });
  }
  const faults: Finding[] = [];
  for (const { ingress, secretName } of offers) {
    const { findings, unseen } = await walk.reader.diagnose(Ingresses, ingress);
    const isAbout = (text: string) => text.includes(`secret/${secretName} `) || text.includes(`Secret "${secretName}"`);
    const fault = findings.find(({ message }) => isAbout(message));
    if (fault) faults.push(fault);
    else if (unseen.some(isAbout))
      return path.skip('tls', `you may not list the Secrets of ${ingress.metadata.namespace}`);
    else {
      path.remark('Whether your client trusts the certificate was not checked.');
      return path.pass('tls', `secret/${secretName}`);
    }
  }
  for (const fault of faults) path.block('tls', fault);
}

/** None if the asker may not see them. */
async function proxyPods({ reader, path }: Walk) {
  const { namespace, name } = INGRESS_PROXY;
  const [service, pods] = await Promise.all([reader.get(Services, namespace, name), reader.list(Pods, namespace)]);
  if (!service || !pods) return [];
  const ready = pods.filter((pod) => isPodReady(pod) && matchesLabels(service.spec.selector, pod.metadata.labels));
  if (ready.length === 0) {
    const message = `No pod of the proxy is ready. coracle why daemonset/${name} -n ${namespace} says why.`;
    path.block('ingress', { reason: 'ProxyNotReady', isStuck: false, message });
  }
  return ready;
}

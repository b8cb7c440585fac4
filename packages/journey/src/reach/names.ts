// From a host name, as a program in the source pod would look it up, to a Service.
import { DNS_POD, Namespaces, type Pod, Pods, type Service, type ServicePort, Services } from '@coracle/api';
import type { Walk } from './arrival.ts';
import { judgeSide, partyOf } from './policies.ts';

export interface Named {
  readonly service: Service;
  /** One of its members. */
  readonly hostname?: string | undefined;
}

interface Reading {
  name: string;
  namespace: string;
  hostname?: string | undefined;
}

/** In the order of a pod's search list. */
function readingsOf(host: string, ownNamespace: string): Reading[] {
  const [, qualified] = /^(.+)\.svc(\.cluster\.local\.?)?$/.exec(host) ?? [];
  const forms = qualified ? [qualified] : host.endsWith('.') ? [] : [`${host}.${ownNamespace}`, host];
  return forms.flatMap((form) => {
    const [namespace = '', name, hostname, ...more] = form.split('.').reverse();
    return name && more.length === 0 ? { name, namespace, hostname } : [];
  });
}

/** Nothing if the name leads to no Service, in which case the path says why. */
export async function lookUp(walk: Walk, host: string, ownNamespace: string): Promise<Named | undefined> {
  const { reader, path } = walk;
  const readings = readingsOf(host, ownNamespace);
  for (const [index, { name, namespace, hostname }] of readings.entries()) {
    const service = await reader.get(Services, namespace, name);
    if (service === undefined) return void path.skip('name', `you may not read the Services of ${namespace}`);
    // `db.shop` may be a member of the Service `shop` here, or else the Service `db` in `shop`.
    const isOutranked = hostname && index < readings.length - 1 && service?.spec.clusterIP !== 'None';
    if (service && !isOutranked) return { service, hostname };
  }
  const last = readings.at(-1);
  const isOurs = last && (/^[^.]+$|\.svc(\.|$)/.test(host) || (await reader.get(Namespaces, '', last.namespace)));
  if (!isOurs) return void path.skip('name', `${host} is no Service's name, and why does not look outside the cluster`);
  const message = `There is no Service ${last.name} in ${last.namespace}.${await hintFor(walk, last)}`;
  return void path.block('name', { reason: 'NoSuchService', message });
}

/** What may have been meant: a Service of that name elsewhere, or a pod. */
async function hintFor({ reader }: Walk, { name, namespace }: Reading): Promise<string> {
  const elsewhere = (await reader.list(Services))?.filter(({ metadata }) => metadata.name === name) ?? [];
  const hosts = elsewhere.slice(0, 3).map(({ metadata }) => `${metadata.name}.${metadata.namespace}`);
  if (hosts.length > 0) return ` Connect to ${hosts.join(' or ')}.`;
  const pod = await reader.get(Pods, namespace, name);
  if (!pod) return '';
  const { hostname, subdomain } = pod.spec;
  const hasName = hostname && subdomain && (await reader.get(Services, namespace, subdomain));
  return ` A pod's name is not a host name: connect to ${hasName ? `${hostname}.${subdomain}.${namespace}` : 'a Service that selects it'}.`;
}

/** Whether each source can ask the cluster's DNS at all. */
export async function checkResolvers(walk: Walk, fullName: string): Promise<void> {
  const { reader, path } = walk;
  const address = (await reader.get(Services, DNS_POD.metadata.namespace, 'kube-dns'))?.spec.clusterIP ?? '';
  const to = await partyOf(reader, address, DNS_POD);
  for (const source of walk.sources) {
    const other = otherResolverOf(source, address);
    if (other) {
      path.skip('name', `${other}, so the pod may not ask the cluster's DNS`);
      continue;
    }
    const from = await partyOf(reader, source.status.podIP ?? '', source);
    const verdict = await judgeSide(reader, { from, to, protocol: 'UDP', port: 53 }, 'Egress', "the cluster's DNS");
    if (verdict.state === 'unknown') path.skip('name', verdict.detail);
    else if (verdict.state === 'denied')
      path.block('name', { ...verdict.finding, reason: 'DnsDenied', pods: [source.metadata.name] });
    else path.pass('name', fullName);
  }
}

/** Each node's agent answers for this Service, so it has no endpoints and only the source's policies stand in the way. */
export async function toClusterDns(
  walk: Walk,
  { spec }: Service,
  { port, protocol = 'TCP' }: ServicePort,
): Promise<void> {
  const { reader, path } = walk;
  path.pass('endpoints', "each node's agent answers");
  const to = await partyOf(reader, spec.clusterIP ?? '', DNS_POD);
  for (const source of walk.sources) {
    const from = await partyOf(reader, source.status.podIP ?? '', source);
    const verdict = await judgeSide(reader, { from, to, protocol, port }, 'Egress', "the cluster's DNS");
    if (verdict.state === 'denied') path.block('egress policy', { ...verdict.finding, pods: [source.metadata.name] });
    else if (verdict.state === 'unknown') path.skip('egress policy', verdict.detail);
    else path.pass('egress policy', verdict.detail);
  }
  path.skip('socket', 'it is not in a pod');
}

/** Such a pod gets its node's resolver, which on some nodes is the cluster's after all. */
function otherResolverOf({ spec: { dnsPolicy, dnsConfig, hostNetwork } }: Pod, clusterDns: string): string | undefined {
  if (dnsPolicy === 'None') return dnsConfig?.nameservers?.[0] === clusterDns ? undefined : 'its dnsPolicy is None';
  if (dnsPolicy === 'Default') return 'its dnsPolicy is Default';
  return hostNetwork && dnsPolicy !== 'ClusterFirstWithHostNet'
    ? 'it has hostNetwork without the dnsPolicy ClusterFirstWithHostNet'
    : undefined;
}

// From a host name, as a program in the source pod would look it up, to a Service.
import { DNS_POD, Namespaces, type Pod, type Service, Services } from '@coracle/api';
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
  const elsewhere = (await reader.list(Services))?.filter(({ metadata }) => metadata.name === last.name) ?? [];
  const hint = elsewhere.slice(0, 3).map(({ metadata }) => `${metadata.name}.${metadata.namespace}`);
  const message = `There is no Service ${last.name} in ${last.namespace}.${hint.length > 0 ? ` Connect to ${hint.join(' or ')}.` : ''}`;
  return void path.block('name', { reason: 'NoSuchService', message });
}

/** Whether each source can ask the cluster's DNS at all. */
export async function checkResolvers(walk: Walk, { metadata }: Service): Promise<void> {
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
    else path.pass('name', `${metadata.name}.${metadata.namespace}.svc`);
  }
}

/** Such a pod gets its node's resolver, which on some nodes is the cluster's after all. */
function otherResolverOf({ spec: { dnsPolicy, dnsConfig, hostNetwork } }: Pod, clusterDns: string): string | undefined {
  if (dnsPolicy === 'None') return dnsConfig?.nameservers?.[0] === clusterDns ? undefined : 'its dnsPolicy is None';
  if (dnsPolicy === 'Default') return 'its dnsPolicy is Default';
  return hostNetwork && dnsPolicy !== 'ClusterFirstWithHostNet'
    ? 'it has hostNetwork without the dnsPolicy ClusterFirstWithHostNet'
    : undefined;
}

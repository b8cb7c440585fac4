// The cluster's names, as Kubernetes' DNS specification lays them out. A Service's address is chosen only when it is
// created, so programs find it by name: SERVICE.NAMESPACE.svc.cluster.local.
// Upstream's counterpart is the kubernetes plugin of CoreDNS, which runs in pods and not on every node.
import { MACHINE_HOST_NAME, parseIpv4, type Service } from '@coracle/api';
import type { Answer } from 'dns-packet';
import type { ServiceLister } from '../service-lister.ts';

const TTL_SECONDS = 5;
const SPECIFICATION_VERSION = '1.1.0';

export type Lookup =
  | { found: 'records'; records: Answer[]; additionals?: Answer[] }
  | { found: 'nothing' }
  /** The name is not the cluster's to answer. */
  | { found: 'elsewhere' };

/** Every record that a name has, of any type. A name can exist and have none. */
export function lookUp(asked: string, domain: string, lister: ServiceLister): Lookup {
  const name = asked.toLowerCase();
  if (name.endsWith('.in-addr.arpa')) return reverse(asked, domain, lister);
  if (name === domain) return found([]);
  if (name === `dns-version.${domain}`)
    return found([{ type: 'TXT', name: asked, ttl: TTL_SECONDS, data: SPECIFICATION_VERSION }]);
  if (!name.endsWith(`.${domain}`)) return { found: 'elsewhere' };

  const [area, namespace, first, ...rest] = name
    .slice(0, -domain.length - 1)
    .split('.')
    .reverse();
  if (area !== 'svc' && area !== 'pod') return NOTHING;
  if (namespace === undefined) return found([]);
  if (first === undefined) return lister.servicesIn(namespace).length > 0 ? found([]) : NOTHING;
  if (area === 'pod') {
    const address = first.replaceAll('-', '.');
    return rest.length === 0 && parseIpv4(address) !== undefined ? found([a(asked, address)]) : NOTHING;
  }
  const service = lister.service(namespace, first);
  return service ? underService(asked, rest, service, domain, lister) : NOTHING;
}

/** Coracle's one name outside the cluster's domain. */
export function lookUpMachine(asked: string, address: string | undefined): Lookup | undefined {
  return address && asked.toLowerCase() === MACHINE_HOST_NAME ? found([a(asked, address)]) : undefined;
}

export function startOfAuthority(domain: string): Answer {
  const data = {
    mname: `ns.dns.${domain}`,
    rname: `hostmaster.${domain}`,
    serial: 1,
    refresh: 7200,
    retry: 1800,
    expire: 86_400,
  };
  return { type: 'SOA', name: domain, ttl: TTL_SECONDS, data: { ...data, minimum: TTL_SECONDS } };
}

const NOTHING: Lookup = { found: 'nothing' };
const found = (records: Answer[], additionals?: Answer[]): Lookup => ({ found: 'records', records, additionals });
const foundIfAny = (records: Answer[], additionals?: Answer[]) =>
  records.length > 0 ? found(records, additionals) : NOTHING;
const a = (name: string, address: string): Answer => ({ type: 'A', name, ttl: TTL_SECONDS, data: address });
const nameOf = ({ metadata }: Service, domain: string) => `${metadata.name}.${metadata.namespace}.svc.${domain}`;
const isHeadless = (service: Service) => service.spec.clusterIP === 'None';

/** `labels` are those to the left of the Service's name, nearest first. */
function underService(
  asked: string,
  labels: string[],
  service: Service,
  domain: string,
  lister: ServiceLister,
): Lookup {
  const [first, second, ...more] = labels;
  const { type, externalName = '' } = service.spec;
  if (type === 'ExternalName') {
    return first
      ? NOTHING
      : found([{ type: 'CNAME', name: asked, ttl: TTL_SECONDS, data: externalName.replace(/\.$/, '') }]);
  }
  if (more.length > 0) return NOTHING;
  if (first !== undefined && second === undefined) {
    const members = membersOf(service, domain, lister).filter((member) => member.name.startsWith(`${first}.`));
    return foundIfAny(addressRecords(members, asked));
  }

  const targets = isHeadless(service) ? membersOf(service, domain, lister) : [clusterIpOf(service, domain)];
  const services = targets.flatMap(({ name, ports }) =>
    ports
      .filter((port) => !first || `_${port.name}._${port.protocol}`.toLowerCase() === `${second}.${first}`)
      .map(
        ({ port }): Answer => ({
          type: 'SRV',
          name: asked,
          ttl: TTL_SECONDS,
          data: { priority: 0, weight: 100, port: port ?? 0, target: name },
        }),
      ),
  );
  return foundIfAny([...(first ? [] : addressRecords(targets, asked)), ...services], addressRecords(targets));
}

interface DnsEndpoint {
  name: string;
  address: string;
  ports: { name?: string; protocol?: string; port?: number }[];
}

function addressRecords(targets: DnsEndpoint[], name?: string): Answer[] {
  const byAddress = new Map(targets.map((target) => [target.address, a(name ?? target.name, target.address)]));
  return [...byAddress.values()];
}

function clusterIpOf(service: Service, domain: string): DnsEndpoint {
  return { name: nameOf(service, domain), address: service.spec.clusterIP ?? '', ports: service.spec.ports ?? [] };
}

/** The ready endpoints, each named by its hostname or else by its address with dashes. */
function membersOf(service: Service, domain: string, lister: ServiceLister): DnsEndpoint[] {
  return lister.slicesOf(service).flatMap(({ endpoints, ports }) =>
    (endpoints ?? []).flatMap(({ addresses: [address], conditions, hostname }) => {
      if (address === undefined || conditions?.ready === false) return [];
      return {
        name: `${hostname ?? address.replaceAll('.', '-')}.${nameOf(service, domain)}`,
        address,
        ports: ports ?? [],
      };
    }),
  );
}

function reverse(asked: string, domain: string, lister: ServiceLister): Lookup {
  const address = asked.split('.').slice(0, -2).reverse().join('.');
  const records = lister
    .servicesAt(address)
    .flatMap((service) => [clusterIpOf(service, domain), ...membersOf(service, domain, lister)])
    .filter((target) => target.address === address)
    .map(({ name }): Answer => ({ type: 'PTR', name: asked, ttl: TTL_SECONDS, data: name }));
  return records.length > 0 ? found(records) : { found: 'elsewhere' };
}

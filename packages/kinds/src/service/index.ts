import { type Service, Services } from '@coracle/api';
import { column, labelsText, NONE, table, wide } from '../kind/columns.ts';
import type { Kind, PartSubresource } from '../kind/kind.ts';
import { builtIn, selectable } from '../kind/served.ts';
import { faultsOf, validating } from '../validation/field.ts';
import { dns1035Label, dnsSubdomain, ipAddress } from '../validation/formats.ts';
import { allocate, type Claims, checkAllocations, claimsOf, type ServiceRanges } from './allocation.ts';
import { carryOver, completeAddresses, defaultService } from './defaults.ts';
import { checkService } from './validation.ts';
import { serviceWarnings } from './warnings.ts';

export function serviceKind(claims: Claims, ranges: ServiceRanges): Kind {
  const prepare = (service: Service) => {
    allocate(service, ranges, claims);
    completeAddresses(service.spec);
  };
  return builtIn(Services, {
    defaults: defaultService,
    prepareCreate: prepare,
    prepareUpdate(service, old) {
      carryOver(service, old);
      prepare(service);
    },
    validateName: dns1035Label,
    async validate(service, old) {
      const faults = faultsOf(service, (root) => checkService(root.at('spec'), old?.spec));
      if (faults.length > 0) return faults;
      const check = () => faultsOf(service, (root) => checkAllocations(root, old, ranges, claims));
      if (check().length === 0) return [];
      // Another server may have just released what this cache still shows as taken.
      await claims.catchUp();
      return check();
    },
    warnings: serviceWarnings,
    claims: claimsOf,
    createOnUpdate: true,
    deletion: { returnsObject: true },
    columns,
    fields: selectable({ 'spec.clusterIP': ({ spec }) => spec.clusterIP, 'spec.type': ({ spec }) => spec.type }),
    subresources: { status },
  });
}

const status: PartSubresource<Service> = {
  type: 'part',
  validate: validating<Service, Service>((service, old) => {
    const ingress = service.at('status').at('loadBalancer').at('ingress');
    if (old.spec.type !== 'LoadBalancer') ingress.absent("may only be used when `spec.type` is 'LoadBalancer'");
    for (const entry of ingress.items()) {
      entry.at('ip').is(ipAddress);
      entry.at('hostname').is(dnsSubdomain);
      entry.at('ipMode').oneOf(['Proxy', 'VIP']);
    }
  }),
};

const columns = table<Service>(
  column('Type', ({ spec }) => spec.type),
  column('Cluster-IP', ({ spec }) => spec.clusterIP || NONE),
  column('External-IP', ({ spec, status }) => {
    if (spec.type === 'ExternalName') return spec.externalName;
    const balancers = (status.loadBalancer?.ingress ?? []).map(({ ip, hostname }) => ip || hostname);
    return [...balancers, ...(spec.externalIPs ?? [])].join(',') || (spec.type === 'LoadBalancer' ? '<pending>' : NONE);
  }),
  column('Port(s)', ({ spec: { ports = [] } }) => {
    const texts = ports.map(({ port, nodePort, protocol }) => `${port}${nodePort ? `:${nodePort}` : ''}/${protocol}`);
    return texts.join(',') || NONE;
  }),
  wide('Selector', ({ spec }) => labelsText(spec.selector)),
);

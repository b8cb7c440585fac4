import { ipFamily, type Service, Services } from '@coracle/api';
import { column, labelsText, NONE, table, wide } from '../kind/columns.ts';
import type { Kind, PartSubresource } from '../kind/kind.ts';
import { builtIn, selectable } from '../kind/served.ts';
import { type Field, faultsOf, newFaultsOf, validating } from '../validation/field.ts';
import { dns1035Label, dnsSubdomain, ipAddress } from '../validation/formats.ts';
import { allocate, type Claims, checkAllocations, claimsOf, type ServiceRanges } from './allocation.ts';
import { carryOver, completeAddresses, defaultService } from './defaults.ts';
import { checkAddresses, checkService, checkServiceAnnotations } from './validation.ts';
import { serviceWarnings } from './warnings.ts';

export function serviceKind(claims: Claims, ranges: ServiceRanges): Kind {
  const prepare = (service: Service, isNew: boolean) => {
    allocate(service, ranges, claims, isNew);
    completeAddresses(service.spec);
  };
  return builtIn(Services, {
    defaults: defaultService,
    prepareCreate: (service) => prepare(service, true),
    prepareUpdate(service, old) {
      carryOver(service, old);
      prepare(service, false);
    },
    validateName: dns1035Label,
    async validate(service, old) {
      const faultsIn = (check: (root: Field<Service>) => void) => newFaultsOf(service, old, check);
      // Kubernetes allocates before it validates, so a fault of the addresses or node ports is reported alone.
      const ofAddresses = faultsIn((root) => checkAddresses(root.at('spec')));
      if (ofAddresses.length > 0) return ofAddresses;
      const allocationFaults = () => faultsOf(service, (root) => checkAllocations(root, old, ranges, claims));
      if (allocationFaults().length > 0) {
        // Another server may have just released what this cache still shows as taken.
        await claims.catchUp();
        const [fault] = allocationFaults();
        if (fault) return [fault];
      }
      return faultsIn((root) => {
        checkServiceAnnotations(root);
        checkService(root.at('spec'), old?.spec);
      });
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
    if (old.spec.type !== 'LoadBalancer') return ingress.absent("may only be used when `spec.type` is 'LoadBalancer'");
    for (const entry of ingress.items()) {
      const mode = entry.at('ipMode');
      if (entry.at('ip').is(ipAddress).isSet) mode.oneOf(['Proxy', 'VIP']);
      else if (mode.value !== undefined) mode.forbidden('may not be specified when `ip` is not set');
      entry
        .at('hostname')
        .is(dnsSubdomain)
        .is((name) => (ipFamily(name) ? ['must be a DNS name, not an IP address'] : []));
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

// Serves Kubernetes' own kinds, and adds what they need of the server: a pod's binding and eviction read other objects.
import { IPAddresses, Pods, PriorityClasses, ServiceCIDRs } from '@coracle/api';
import { type FlagType, type FlagValues, flag, flagTypes } from '@coracle/component';
import type { Claims, Range } from '@coracle/kinds';
import { builtInKinds, systemClasses } from '@coracle/kinds';
import type { ServerContext } from '../../core/request/context.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import { typeChecker } from '../admission/policies/type-checking.ts';
import { bindingSubresource, bindingsKind } from './binding.ts';
import { componentStatusKind } from './component-status.ts';
import { evictionSubresource } from './eviction.ts';

const portRange: FlagType<Range> = {
  placeholder: 'first-last',
  parse(text) {
    const [first = 0, last = 0, ...more] = text.split('-').map(flagTypes.port.parse);
    if (first > 0 && first <= last && more.length === 0) return { first, last };
    throw new Error(`${JSON.stringify(text)} is not a range of ports such as 30000-32767`);
  },
};

export const builtInFlags = {
  serviceClusterIpRange: flag(flagTypes.cidr, '10.96.0.0/16', 'the range from which Services get their addresses'),
  serviceNodePortRange: flag(portRange, '30000-32767', 'the range from which Services get their node ports'),
  dnsService: flag(flagTypes.boolean, 'true', "make the Service kube-dns, and keep the range's tenth address for it"),
};

export function createBuiltIn(context: ServerContext<FlagValues<typeof builtInFlags>>): Extension {
  const { flags, store, objects } = context;
  const serviceRanges = {
    addresses: flags.serviceClusterIpRange,
    nodePorts: flags.serviceNodePortRange,
    withoutDns: !flags.dnsService,
  };
  const claims: Claims = {
    claimant: (claim) => store.claimant(claim),
    ipAddress: (name) => store.get(IPAddresses, undefined, name)?.object,
    serviceCidrs: () => store.list(ServiceCIDRs).map(({ object }) => object),
    catchUp: () => store.catchUp(),
  };
  return {
    kinds: [
      ...builtInKinds({ serviceRanges, claims, typeChecker: typeChecker(context) }),
      bindingsKind(context),
      componentStatusKind(store),
    ],
    subresources: [
      { resource: Pods, name: 'binding', subresource: bindingSubresource(context) },
      { resource: Pods, name: 'eviction', subresource: evictionSubresource(context) },
    ],
    async bootstrap() {
      await Promise.all(
        [...systemClasses].map(([name, value]) => objects.ensure(PriorityClasses, { metadata: { name }, value })),
      );
    },
  };
}

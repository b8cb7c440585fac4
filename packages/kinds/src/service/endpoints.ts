// Where a Service's traffic goes: EndpointSlices, and the older Endpoints.

import { type EndpointSlice, EndpointSlices, type EndpointSubset, Endpoints, equalJson, ipFamily } from '@coracle/api';
import { abridged, column, NONE, table } from '../kind/columns.ts';
import { addressWarnings } from '../kind/deprecations.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { builtIn, ignoredFields } from '../kind/served.ts';
import { PROTOCOLS } from '../pod/containers.ts';
import { type Field, validating } from '../validation/field.ts';
import {
  canonicalAddress,
  dnsLabel,
  dnsSubdomain,
  emptyOr,
  type Format,
  labelValue,
  portNumber,
  qualifiedName,
} from '../validation/formats.ts';
import { routableAddress } from '../validation/special-addresses.ts';

export const endpointSliceKind = builtIn(EndpointSlices, {
  defaults({ ports = [] }) {
    for (const port of ports) {
      port.name ??= '';
      port.protocol ??= 'TCP';
    }
  },
  dropDisabledFields: disabled('endpoints.deprecatedTopology'),
  validate: validating(checkSlice),
  warnings: ({ addressType, endpoints }, old) => [
    ...(!old && addressType === 'FQDN' ? ['spec.addressType: FQDN endpoints are deprecated'] : []),
    ...ignoredFields('', {
      addressType: addressType === 'IPv6',
      'endpoints.hints': endpoints?.some(({ hints }) => hints),
    }),
  ],
  generationOf: ({ metadata, endpoints = [], ports = [] }) => [metadata.labels ?? {}, endpoints, ports],
  columns: table<EndpointSlice>(
    column('AddressType', ({ addressType }) => addressType),
    column('Ports', ({ ports = [] }) =>
      abridged(
        ports.map(({ port, name }) => port ?? (name || '*')),
        '<unset>',
      ),
    ),
    column('Endpoints', ({ endpoints = [] }) =>
      abridged(
        endpoints.flatMap(({ addresses }) => addresses),
        '<unset>',
      ),
    ),
  ),
});

function checkAddresses(addresses: Field<string[]>, type: string | undefined): void {
  for (const address of addresses.items()) {
    if (type === 'FQDN') address.required().is(domainName);
    if (type !== 'IPv4' && type !== 'IPv6') continue;
    if (type === 'IPv6' && !address.passes(() => address.mustBe(canonicalAddress))) continue;
    const family = ipFamily(address.value ?? '');
    if (family && family !== type) address.reportedAt(addresses).invalid(`must be an ${type} address`);
    else address.mustBe(routableAddress);
  }
}

const domainName: Format = (text) => {
  const name = text.replace(/\.$/, '');
  const faults = dnsSubdomain(name);
  return faults.length > 0 || name.includes('.')
    ? faults
    : ['should be a domain with at least two segments separated by dots'];
};

function checkHints(hints: Field<{ name: string }[]>, format: Format): void {
  const names = new Set<string>();
  for (const hint of hints.atMostItems(8).items()) hint.at('name').uniqueIn(names).is(format);
}

function checkSlice(slice: Field<EndpointSlice>, old: EndpointSlice | undefined): void {
  const type = slice.at('addressType').required().oneOf(['FQDN', 'IPv4', 'IPv6']);
  if (old) slice.at('addressType').unchanged(old.addressType);

  const haveSameEndpoints = old && old.addressType !== type.value && equalJson(slice.value?.endpoints, old.endpoints);
  for (const endpoint of slice.at('endpoints').atMostItems(1000).items()) {
    const addresses = endpoint.at('addresses').required('must contain at least 1 address').atMostItems(100);
    checkAddresses(addresses, haveSameEndpoints ? undefined : type.value);
    checkHints(endpoint.at('hints').at('forZones'), labelValue);
    checkHints(endpoint.at('hints').at('forNodes'), dnsSubdomain);
    endpoint.at('nodeName').is(dnsSubdomain);
    endpoint.at('hostname').is(dnsLabel);
  }
  const names = new Set<string | undefined>();
  for (const port of slice.at('ports').atMostItems(20_000).items()) {
    const name = port.at('name').is(emptyOr(dnsLabel));
    if (names.has(name.value)) name.duplicate();
    names.add(name.value);
    port.at('protocol').oneOf(PROTOCOLS);
    port.at('port').is(portNumber);
    port.at('appProtocol').is(qualifiedName);
  }
}

export const endpointsKind = builtIn(Endpoints, {
  deprecation: 'v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice',
  defaults({ subsets = [] }) {
    for (const port of subsets.flatMap(({ ports = [] }) => ports)) port.protocol ||= 'TCP';
  },
  validate: validating((endpoints) => endpoints.at('subsets').items().forEach(checkSubset)),
  warnings: ({ subsets = [] }) =>
    subsets.flatMap((subset, index) =>
      (['addresses', 'notReadyAddresses'] as const).flatMap((key) =>
        (subset[key] ?? []).flatMap(({ ip }, at) => addressWarnings(ip, `subsets[${index}].${key}[${at}].ip`)),
      ),
    ),
  createOnUpdate: true,
  columns: table(column('Endpoints', ({ subsets }) => (subsets ? targetsText(subsets) : NONE))),
});

function checkSubset(subset: Field<EndpointSubset>): void {
  const lists = subset.keysSet(['addresses', 'notReadyAddresses']);
  if (lists.length === 0) subset.missing('must specify `addresses` or `notReadyAddresses`');
  for (const address of lists.flatMap((key) => subset.at(key).items())) {
    address.at('ip').mustBe(routableAddress);
    address.at('hostname').is(dnsLabel);
    address.at('nodeName').is(dnsSubdomain);
  }
  const ports = subset.at('ports');
  for (const port of ports.items()) {
    if (ports.length > 1) port.at('name').required();
    port.at('name').is(dnsLabel);
    port.at('port').or(0).is(portNumber);
    port.at('appProtocol').is(qualifiedName);
    port.at('protocol').oneOf(PROTOCOLS);
  }
}

/** Every address with every port is counted, but only the first few are spelled out: the product can be huge. */
function targetsText(subsets: EndpointSubset[]): string {
  const total = subsets.reduce((sum, { addresses = [], ports }) => sum + addresses.length * (ports?.length ?? 1), 0);
  const first = subsets.flatMap(({ addresses = [], ports }) => {
    const suffixes = ports?.slice(0, 3).map(({ port }) => `:${port}`) ?? [''];
    return suffixes.flatMap((suffix) => addresses.slice(0, 3).map(({ ip }) => ip + suffix));
  });
  return abridged(first, '', total);
}

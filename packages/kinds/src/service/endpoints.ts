// Where a Service's traffic goes: EndpointSlices, and the older Endpoints.
import { type EndpointSlice, EndpointSlices, type EndpointSubset, Endpoints, ipFamily } from '@coracle/api';
import { abridged, column, NONE, table } from '../kind/columns.ts';
import { builtIn } from '../kind/served.ts';
import { PROTOCOLS } from '../pod/containers.ts';
import { type Field, validating } from '../validation/field.ts';
import { dnsLabel, dnsSubdomain, type Format, portNumber, qualifiedName } from '../validation/formats.ts';
import { routableAddress } from '../validation/special-addresses.ts';

export const endpointSliceKind = builtIn(EndpointSlices, {
  defaults({ ports = [] }) {
    for (const port of ports) {
      port.name ??= '';
      port.protocol ??= 'TCP';
    }
  },
  validate: validating(checkSlice),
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

function addressOfType(type: string | undefined): Format {
  if (type !== 'IPv4' && type !== 'IPv6') return (name) => dnsSubdomain(name.replace(/\.$/, ''));
  return (address) =>
    ipFamily(address) && ipFamily(address) !== type ? [`must be an ${type} address`] : routableAddress(address);
}

function checkSlice(slice: Field<EndpointSlice>, old: EndpointSlice | undefined): void {
  const type = slice.at('addressType').required().oneOf(['FQDN', 'IPv4', 'IPv6']);
  if (old) type.unchanged(old.addressType);
  const format = addressOfType(type.value);
  for (const endpoint of slice.at('endpoints').atMostItems(1000).items()) {
    const addresses = endpoint.at('addresses').required('must contain at least 1 address').atMostItems(100);
    for (const address of addresses.items()) address.mustBe(format);
    endpoint.at('nodeName').is(dnsSubdomain);
    endpoint.at('hostname').is(dnsLabel);
  }
  const names = new Set<string | undefined>();
  for (const port of slice.at('ports').atMostItems(20_000).items()) {
    const name = port.at('name').is(dnsLabel);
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

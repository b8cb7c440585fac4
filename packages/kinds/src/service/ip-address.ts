import { IPAddresses, type ParentReference } from '@coracle/api';
import { column, nameColumn } from '../kind/columns.ts';
import { builtIn } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { canonicalAddress, dnsSubdomain, pathSegment } from '../validation/formats.ts';

/** It has no `claims`. A cluster IP's claim is its Service's, and must not go when the IPAddress is deleted. */
export const ipAddressKind = builtIn(IPAddresses, {
  validateName: canonicalAddress,
  validate: validating((address, old) => {
    const parent = address.at('spec').at('parentRef');
    if (old) parent.unchanged(old.spec.parentRef);
    parent.required().ifSet(checkParent);
  }),
  columns: [nameColumn, column('ParentRef', ({ spec }) => parentText(spec.parentRef))],
});

function checkParent(parent: Field<ParentReference>): void {
  parent.at('group').is(dnsSubdomain);
  parent.at('resource').required().is(pathSegment);
  parent.at('name').required().is(pathSegment);
  parent.at('namespace').is(pathSegment);
}

function parentText({ group, resource, namespace, name }: ParentReference): string {
  const qualified = group ? `${resource}.${group}` : resource;
  return [qualified.toLowerCase(), namespace, name].filter(Boolean).join('/');
}

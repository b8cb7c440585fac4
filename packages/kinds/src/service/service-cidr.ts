import { IpRange, isCidr, type ServiceCIDR, ServiceCIDRs } from '@coracle/api';
import { column, table } from '../kind/columns.ts';
import { builtIn, notActedOn, statusOnly } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { canonicalCidr } from '../validation/formats.ts';

export const serviceCidrKind = builtIn(ServiceCIDRs, {
  validate: validating((serviceCidr, old) => {
    const cidrs = serviceCidr.at('spec').at('cidrs');
    if (old) checkUpdate(cidrs, old.spec.cidrs ?? []);
    else checkRanges(cidrs);
  }),
  warnings: ({ spec: { cidrs = [] } }) =>
    cidrs.filter((text) => familyOf(text) === 'IPv6').map((text) => notActedOn(`the IPv6 range ${text}`)),
  columns: table<ServiceCIDR>(column('CIDRs', ({ spec }) => spec.cidrs?.join(',') ?? '')),
  subresources: { status: statusOnly },
});

const familyOf = (text: string): string | undefined => (isCidr(text) ? new IpRange(text).address.family : undefined);

function checkRanges(cidrs: Field<string[]>): void {
  cidrs.required('at least one CIDR required');
  if (cidrs.length > 2) {
    cidrs.invalid('may only hold up to 2 values');
    return;
  }
  for (const range of cidrs.items()) range.mustBe(canonicalCidr);
  const [first, second] = (cidrs.value ?? []).map(familyOf);
  if (first && first === second)
    cidrs.invalid('may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64');
}

/** A range stays as it is, but one of the other family may be added. */
function checkUpdate(cidrs: Field<string[]>, old: readonly string[]): void {
  const addsFamily = old.length === 1 && cidrs.length === 2;
  if (cidrs.length !== old.length && !addsFamily) {
    cidrs.unchanged(old);
    return;
  }
  for (const [index, range] of cidrs.items().slice(0, old.length).entries()) range.unchanged(old[index]);
  if (addsFamily) checkRanges(cidrs);
}

import { ipFamily, leadsInto, SPECIAL_RANGES } from '@coracle/api';
import { type Format, ipAddress } from './formats.ts';

/** The words are Kubernetes' own, which name a wider multicast range than it refuses. */
const FORBIDDEN = [
  { fault: 'may not be unspecified (ADDRESS)', ranges: SPECIAL_RANGES.unspecified },
  { fault: 'may not be in the loopback range (127.0.0.0/8, ::1/128)', ranges: SPECIAL_RANGES.loopback },
  { fault: 'may not be in the link-local range (169.254.0.0/16, fe80::/10)', ranges: SPECIAL_RANGES.linkLocal },
  {
    fault: 'may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)',
    ranges: SPECIAL_RANGES.linkLocalMulticast,
  },
];

/** An address that traffic may be sent to: not one that means the sender's own machine or its metadata service. */
export const routableAddress: Format = (address) => {
  if (!ipFamily(address)) return ipAddress(address);
  const broken = FORBIDDEN.filter(({ ranges }) => leadsInto(address, ranges));
  return broken.map(({ fault }) => fault.replace('ADDRESS', address));
};

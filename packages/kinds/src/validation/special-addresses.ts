import { ipFamily, leadsInto, SPECIAL_RANGES } from '@coracle/api';
import { type Format, ipAddress } from './formats.ts';

const FORBIDDEN = [
  { fault: 'may not be unspecified', ranges: SPECIAL_RANGES.unspecified },
  { fault: 'may not be in the loopback range', ranges: SPECIAL_RANGES.loopback },
  { fault: 'may not be in the link-local range', ranges: SPECIAL_RANGES.linkLocal },
  { fault: 'may not be in the link-local multicast range', ranges: SPECIAL_RANGES.linkLocalMulticast },
];

/** An address that traffic may be sent to: not one that means the sender's own machine or its metadata service. */
export const routableAddress: Format = (address) => {
  if (!ipFamily(address)) return ipAddress(address);
  const broken = FORBIDDEN.filter(({ ranges }) => leadsInto(address, ranges));
  return broken.map(({ fault, ranges }) => `${fault} (${ranges.join(', ')})`);
};

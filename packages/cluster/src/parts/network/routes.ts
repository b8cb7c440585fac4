import { readIfPresent } from '../../system/files.ts';

export interface Route {
  device: string;
  range: string;
}

/** The kernel prints an address as a hexadecimal number in little-endian order. */
const bytesOf = (hex: string) => [...Buffer.from(hex, 'hex').reverse()];

export function parseRoutes(table: string): Route[] {
  const rows = table.trim().split('\n').slice(1);
  return rows.flatMap((row) => {
    const [device = '', destination = '', , , , , , mask = ''] = row.split(/\s+/);
    const bits = Number.parseInt(mask, 16).toString(2).replaceAll('0', '').length;
    // A default route claims no addresses, and neither do the two halves with which a VPN overrides it.
    return bits < 8 ? [] : [{ device, range: `${bytesOf(destination).join('.')}/${bits}` }];
  });
}

/** The networks that this machine already uses. Reading them needs no program and no root. */
export function machineRoutes(): Route[] {
  return parseRoutes(readIfPresent('/proc/net/route') ?? '');
}

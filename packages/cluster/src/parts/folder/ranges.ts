import { cidrsOverlap, parseCidr } from '@coracle/api';

export interface Ranges {
  /** Holds all the others. */
  block: string;
  services: string;
  loadBalancers: string;
  nodes: string;
  /** The first three numbers of a /24 that only `doctor` uses. */
  probes: string;
  /** A /13, which is a /24 for each of 2,048 nodes. */
  pods: string;
  /** The machine's own address among the nodes. */
  gateway: string;
  apiService: string;
  dns: string;
}

const blocksFrom = (first: number, second: number, count: number) =>
  Array.from({ length: count }, (_, index) => `${first}.${second + index * 16}.0.0/12`);

/** The ends of 10.0.0.0/8 are left alone: that is where most offices and clouds put their own networks. */
const preferredBlocks = blocksFrom(10, 16, 14);
/** For a machine that routes all of 10.0.0.0/8 elsewhere, as under many VPNs. */
const spareBlocks = [...blocksFrom(100, 64, 4), '172.16.0.0/12'];
export const addressBlocks = [...preferredBlocks, ...spareBlocks];

/** Named after its block, so that making the bridge also claims the block against another `up`. */
export function bridgeName(block: string): string {
  return `coracle${addressBlocks.indexOf(block)}`;
}

export function rangesOf(block: string): Ranges {
  const [first, second] = block.split('.');
  const prefix = (offset: number) => `${first}.${Number(second) + offset}`;
  return {
    block,
    services: `${prefix(0)}.0.0/16`,
    loadBalancers: `${prefix(1)}.0.0/16`,
    nodes: `${prefix(2)}.0.0/24`,
    probes: `${prefix(3)}.0`,
    pods: `${prefix(8)}.0.0/13`,
    gateway: `${prefix(2)}.0.1`,
    apiService: `${prefix(0)}.0.1`,
    dns: `${prefix(0)}.0.10`,
  };
}

export function nodeAddress(ranges: Ranges, host: number): string {
  return ranges.gateway.replace(/\d+$/, String(host));
}

/** Each is an IPv4 range or a single address. */
export function overlaps(one: string, other: string): boolean {
  const parse = (range: string) => parseCidr(range.includes('/') ? range : `${range}/32`);
  return cidrsOverlap(parse(one), parse(other));
}

/**
 * The blocks that touch nothing in `used`, best first. `seed` picks where to start, so that a new cluster seldom
 * takes the block of one that is stopped at the moment.
 */
export function freeBlocks(used: readonly string[], seed: number): string[] {
  const start = seed % preferredBlocks.length;
  const ordered = [...preferredBlocks.slice(start), ...preferredBlocks.slice(0, start), ...spareBlocks];
  return ordered.filter((block) => !used.some((range) => overlaps(block, range)));
}

// What the node's own network stack needs before it can carry pods' traffic.
import { readFile, writeFile } from 'node:fs/promises';
import { type Cidr, formatCidr, messageOf } from '@coracle/api';
import { runProgram } from '../system/programs.ts';

export interface Uplink {
  device: string;
  mtu: number;
}

export async function enableForwarding(): Promise<void> {
  const path = '/proc/sys/net/ipv4/ip_forward';
  try {
    if ((await readFile(path, 'utf8')).trim() !== '1') await writeFile(path, '1');
  } catch (cause) {
    throw new Error(`cannot set ${path} to 1, so pods could reach nothing: ${messageOf(cause)}`, { cause });
  }
}

/** Lets a connection to one of the node's loopback addresses be redirected to this pod. */
export async function allowLoopbackTo(podAddress: string): Promise<void> {
  const [route]: { dev: string }[] = JSON.parse(await runProgram('ip', ['-json', 'route', 'show', podAddress]));
  if (route) await writeFile(`/proc/sys/net/ipv4/conf/${route.dev}/route_localnet`, '1');
}

export async function findUplink(nodeIp: string): Promise<Uplink> {
  const links: { ifname: string; mtu: number; addr_info?: { local?: string }[] }[] = JSON.parse(
    await runProgram('ip', ['-json', '-4', 'address']),
  );
  const link = links.find((each) => each.addr_info?.some(({ local }) => local === nodeIp));
  if (!link) throw new Error(`no interface of this machine has the node's address ${nodeIp}; check --node-ip`);
  return { device: link.ifname, mtu: link.mtu };
}

export async function claimClusterRanges(
  uplink: Uplink,
  ranges: { pods: Cidr; virtual: Cidr[]; dns: string },
): Promise<void> {
  const commands = [
    // Each node's own range has a longer prefix. The rest must not follow the default route out.
    `route replace unreachable ${formatCidr(ranges.pods)} metric 1024`,
    // A packet is routed before nftables can give it an endpoint's address, so it needs some route.
    ...ranges.virtual.map((range) => `route replace ${formatCidr(range)} dev ${uplink.device}`),
    `address replace ${ranges.dns}/32 dev lo scope host`,
  ];
  await runProgram('ip', ['-batch', '-'], { input: `${commands.join('\n')}\n` });
}

// nftables rules that name only one cluster's own ports, or sit inside one of its nodes.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Tool, tool } from '../../support/commands.ts';

export type Heal = () => Promise<unknown>;

export function requireIsolation(): void {
  if (!/^\S+\t00000000\t/m.test(readFileSync('/proc/net/route', 'utf8'))) return;
  throw new Error(
    'The fault suite changes the firewall, so it needs a network namespace of its own. Use: npm run faults',
  );
}

export interface Link {
  localPort: number;
  remotePort: number;
}

/** The open connections of a process that have one of `ports` at either end. */
export async function linksOf(pid: number, ports: readonly number[]): Promise<Link[]> {
  const sockets = (await tool('ss')('--tcp --numeric --processes --no-header')).split('\n');
  return sockets
    .filter((line) => line.includes(`pid=${pid},`))
    .map((line) => line.split(/\s+/).map((column) => Number(column.split(':').at(-1))))
    .map(([, , , localPort = 0, remotePort = 0]) => ({ localPort, remotePort }))
    .filter(({ localPort, remotePort }) => ports.includes(localPort) || ports.includes(remotePort));
}

async function install(run: Tool, chains: Record<string, string[]>): Promise<Heal> {
  const table = `inet fault-${randomBytes(4).toString('hex')}`;
  const body = Object.entries(chains).map(
    ([hook, rules]) => `chain ${hook} {\ntype filter hook ${hook} priority -10;\n${rules.join('\n')}\n}`,
  );
  await run('-f -', { input: `table ${table} {\n${body.join('\n')}\n}\n` });
  return () => run(`delete table ${table}`);
}

/**
 * All of the control plane shares loopback, so no address tells one process from another. A process is cut off by
 * dropping its open connections, and everyone's attempts to open new ones to `closedPorts`.
 */
export function cut(links: readonly Link[], closedPorts: readonly number[] = [], verdict = 'drop'): Promise<Heal> {
  const open = links.flatMap(({ localPort, remotePort }) => [
    `tcp sport ${localPort} tcp dport ${remotePort}`,
    `tcp sport ${remotePort} tcp dport ${localPort}`,
  ]);
  const opening = closedPorts.map((port) => `tcp dport ${port} tcp flags == syn`);
  const rules = [...open, ...opening].map((match) => `iifname "lo" ${match} tcp flags & rst == 0 ${verdict}`);
  return install(tool('nft'), { input: rules });
}

export function unplugNode(initPid: number): Promise<Heal> {
  const nft = tool('nsenter', [`--target=${initPid}`, '--net', 'nft']);
  return install(nft, { prerouting: ['iifname "eth0" drop'], postrouting: ['oifname "eth0" drop'] });
}

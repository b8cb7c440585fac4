import { run } from '../system/programs.ts';
import type { Ranges } from './ranges.ts';
import type { LoopbackService } from './resolver.ts';

export interface FirewallPlan {
  table: string;
  bridge: string;
  ranges: Ranges;
  loopbackServices: readonly LoopbackService[];
}

/** Declaring the table first lets the delete succeed when there is none. */
const dropTable = (table: string) => `table ip ${table}\ndelete table ip ${table}\n`;

/** The machine's side of a cluster's network. Each node has rules of its own, which its agent writes. */
export function renderFirewall({ table, bridge, ranges, loopbackServices }: FirewallPlan): string {
  const redirects = loopbackServices.map(
    ({ address, port }) =>
      `iifname "${bridge}" ip daddr ${ranges.gateway} meta l4proto { tcp, udp } th dport ${port} dnat to ${address}`,
  );
  return `${dropTable(table)}table ip ${table} {
  chain prerouting {
    type nat hook prerouting priority -100;
    ${redirects.join('\n    ')}
  }
  chain input {
    type filter hook input priority 0;
    iifname "${bridge}" ct status dnat accept
    iifname "${bridge}" ip daddr { 127.0.0.0/8, 169.254.0.0/16 } reject
    iifname != { "${bridge}", "lo" } ip daddr ${ranges.block} ct state new drop
  }
  chain forward {
    type filter hook forward priority 0;
    iifname "${bridge}" ct status dnat accept
    iifname "${bridge}" ip daddr { ${ranges.services}, ${ranges.loadBalancers}, 169.254.0.0/16 } reject
    iifname != "${bridge}" oifname "${bridge}" ct state != { established, related } drop
  }
  chain postrouting {
    type nat hook postrouting priority 100;
    ip saddr ${ranges.block} ip daddr != ${ranges.block} oifname != { "${bridge}", "lo" } masquerade
  }
}
`;
}

/** Docker and ufw set this policy. An accept in our own table cannot overrule a drop in theirs. */
export async function dropsForwardedTraffic(): Promise<boolean> {
  return (await forwardRules()).includes('-P FORWARD DROP');
}

/** The chains of plain nftables, as `FAMILY TABLE CHAIN`, that drop forwarded traffic and make no exception for us. */
export async function foreignForwardDrops(): Promise<string[]> {
  const { nftables } = JSON.parse(await run('nft', ['--json', 'list', 'chains']));
  const dropping: string[] = [];
  for (const { chain } of nftables) {
    // FORWARD is iptables' chain, which `installFirewall` deals with.
    if (chain?.hook !== 'forward' || chain.policy !== 'drop' || chain.family === 'ip6' || chain.name === 'FORWARD')
      continue;
    const name = [chain.family, chain.table, chain.name];
    if (!(await run('nft', ['list', 'chain', ...name])).includes('coracle')) dropping.push(name.join(' '));
  }
  return dropping;
}

async function forwardRules(): Promise<string[]> {
  return (await run('iptables', ['-w', '-S', 'FORWARD'])).split('\n');
}

export async function installFirewall(plan: FirewallPlan): Promise<void> {
  const [rules] = await Promise.all([forwardRules(), run('nft', ['-f', '-'], renderFirewall(plan))]);
  if (!rules.includes('-P FORWARD DROP') || rules.some((rule) => rule.includes(plan.table))) return;
  for (const direction of ['-i', '-o']) {
    const comment = ['-m', 'comment', '--comment', plan.table];
    await run('iptables', ['-w', '-I', 'FORWARD', direction, plan.bridge, ...comment, '-j', 'ACCEPT']);
  }
}

export async function removeFirewall(table: string): Promise<void> {
  await run('nft', ['-f', '-'], dropTable(table));
  for (const rule of (await forwardRules()).filter((line) => line.includes(table))) {
    await run('iptables', ['-w', '-D', ...rule.replaceAll('"', '').split(' ').slice(1)]);
  }
}

// A packet must pass every table on its hook, so an accept in Coracle's own cannot overrule a drop in someone
// else's. What a cluster needs is therefore opened in each firewall that is in the way, in that firewall's terms.
import type { Opening } from './firewall.ts';
import { firewalld } from './firewalld.ts';
import { filterRules, iptables } from './iptables.ts';
import { nftables } from './nftables.ts';
import { ufw } from './ufw.ts';

export type { Opening } from './firewall.ts';

const firewalls = [ufw, firewalld, iptables, nftables];

/** Resolves to the names of the firewalls that had to be opened. */
export async function openFirewalls(owner: string, openings: readonly Opening[]): Promise<string[]> {
  const iptablesRules = await filterRules();
  const opened = await Promise.all(
    firewalls.map(async ({ name, open }) => ((await open(owner, openings, iptablesRules)) ? name : [])),
  );
  return opened.flat();
}

export async function closeFirewalls(owner: string): Promise<void> {
  await Promise.all(firewalls.map(({ close }) => close(owner)));
}

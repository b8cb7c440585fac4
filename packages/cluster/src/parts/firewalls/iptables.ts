// Plain iptables, as Docker and many clouds' images set it up.
import { findProgram, run } from '../../system/programs.ts';
import { allowedBy, type Firewall, type Opening, words } from './firewall.ts';

/** Docker and ufw bring the program with them. */
export async function filterRules(): Promise<string[]> {
  return findProgram('iptables') ? (await run('iptables', ['-w', '-S'])).split('\n') : [];
}

/** Whether the chain ends by refusing whatever is left. */
export function isClosed(rules: readonly string[], hook: Opening['hook']): boolean {
  const chain = hook.toUpperCase();
  return rules.some((rule) => new RegExp(`^-P ${chain} DROP|^-A ${chain} (-m comment .*)?-j (DROP|REJECT)`).test(rule));
}

export const isRunByUfw = (rules: readonly string[]) => rules.includes('-N ufw-user-input');

function ruleFor(owner: string, { hook, port, ...opening }: Opening): string[] {
  return [
    hook.toUpperCase(),
    ...words({ '-i': opening.in, '-o': opening.out, '-s': opening.from, '-d': opening.to }),
    ...words({ '-p': port?.protocol, '--dport': port?.number }),
    ...(opening.repliesOnly ? ['-m', 'conntrack', '--ctstate', 'ESTABLISHED,RELATED'] : []),
    ...['-m', 'comment', '--comment', owner, '-j', 'ACCEPT'],
  ];
}

async function removeOwn(owner: string, rules: readonly string[]): Promise<void> {
  for (const rule of rules.map((line) => line.replaceAll('"', '').split(' '))) {
    if (rule[0] === '-A' && rule.includes(owner)) await run('iptables', ['-w', '-D', ...rule.slice(1)]);
  }
}

export const iptables: Firewall = {
  name: 'iptables',
  async open(owner, openings, rules) {
    await removeOwn(owner, rules);
    const needed = isRunByUfw(rules)
      ? []
      : allowedBy(openings, isClosed(rules, 'output')).filter(({ hook }) => isClosed(rules, hook));
    for (const opening of needed) await run('iptables', ['-w', '-I', ...ruleFor(owner, opening)]);
    return needed.length > 0;
  },
  close: async (owner) => removeOwn(owner, await filterRules()),
};

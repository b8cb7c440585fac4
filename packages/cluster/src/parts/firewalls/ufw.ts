// ufw keeps its rules in files and writes iptables from them, so only what it is told itself outlasts a reload.
import { createHash } from 'node:crypto';
import { findProgram, run } from '../../system/programs.ts';
import { allowedBy, type Firewall, type Opening, words } from './firewall.ts';
import { isClosed, isRunByUfw } from './iptables.ts';

function ruleFor({ hook, port, ...opening }: Opening): string[] {
  const direction = (name: 'in' | 'out', isImplied: boolean) =>
    opening[name] ? [name, 'on', opening[name]] : isImplied ? [name] : [];
  return [
    ...(hook === 'forward' ? ['route', 'allow'] : ['allow']),
    ...direction('in', hook === 'input'),
    ...direction('out', hook === 'output'),
    ...words({ from: opening.from ?? 'any', to: opening.to ?? 'any', port: port?.number, proto: port?.protocol }),
  ];
}

/** ufw lists each as the command that adds it, such as `ufw route allow in on coracle3 comment 'OWNER 1f2e3d4c'`. */
async function ownRules(owner: string): Promise<{ rule: string[]; comment: string }[]> {
  if (!findProgram('ufw')) return [];
  const added = (await run('ufw', ['show', 'added'])).matchAll(/^ufw (.*) comment '(.*)'$/gm);
  return [...added].flatMap(([, rule = '', comment = '']) =>
    comment.startsWith(`${owner} `) ? { rule: rule.split(' '), comment } : [],
  );
}

const withVerb = (verb: 'delete' | 'prepend', [first = '', ...rest]: string[]) =>
  first === 'route' ? ['route', verb, ...rest] : [verb, first, ...rest];

const remove = (rule: string[]) => run('ufw', withVerb('delete', rule));

/** Adding a rule replaces any other for the same traffic, be it a `deny`. Only `prepend` says that there is one. */
async function hasRuleLike(rule: string[]): Promise<boolean> {
  const answer = await run('env', ['LC_ALL=C', 'LANGUAGE=', 'ufw', '--dry-run', ...withVerb('prepend', rule)]);
  return answer.includes('Skipping inserting existing rule');
}

export const ufw: Firewall = {
  name: 'ufw',
  async open(owner, openings, rules) {
    if (!isRunByUfw(rules)) return false;
    // It lets replies through by itself. It leaves FORWARD open for as long as the machine does not forward.
    const needed = allowedBy(openings, isClosed(rules, 'output')).filter(
      ({ hook, repliesOnly }) => !repliesOnly && (hook === 'forward' || isClosed(rules, hook)),
    );
    // ufw rewords a rule, so it is known again by a digest in its comment.
    const digest = (rule: string[]) => createHash('sha256').update(rule.join()).digest('hex').slice(0, 8);
    const wanted = new Map(needed.map(ruleFor).map((rule) => [`${owner} ${digest(rule)}`, rule]));
    for (const { rule, comment } of await ownRules(owner)) if (!wanted.delete(comment)) await remove(rule);
    for (const [comment, rule] of wanted)
      if (!(await hasRuleLike(rule))) await run('ufw', [...rule, 'comment', comment]);
    return true;
  },
  async close(owner) {
    for (const { rule } of await ownRules(owner)) await remove(rule);
  },
};

// Tables that someone wrote for nftables itself, as in /etc/nftables.conf.
import { findProgram, run } from '../../system/programs.ts';
import { allowedBy, type Firewall, nftMatch, type Opening } from './firewall.ts';
import { isFirewalldOn } from './firewalld.ts';

interface Chain {
  family: string;
  table: string;
  name: string;
  type?: string;
  hook?: string;
  policy?: string;
}

interface Rule {
  handle: number;
  comment?: string;
  expr: Record<string, unknown>[];
}

/** The items of one type in what `nft --json list …` prints. */
async function list<T>(type: string, what: string[]): Promise<T[]> {
  const { nftables }: { nftables: Record<string, T>[] } = JSON.parse(await run('nft', ['--json', 'list', ...what]));
  return nftables.flatMap((item) => item[type] ?? []);
}

/** Without the program, such a chain is opened like any other. */
const isIptables = ({ family, name, hook }: Chain) =>
  family === 'ip' && name === hook?.toUpperCase() && findProgram('iptables');

/** The chains that filter IPv4, but for iptables' and Coracle's own. */
async function foreignChains() {
  const chains = (await list<Chain>('chain', ['chains'])).filter(
    (chain) =>
      chain.type === 'filter' &&
      /^(ip|inet)$/.test(chain.family) &&
      !isIptables(chain) &&
      !chain.table.startsWith('coracle'),
  );
  return Promise.all(
    chains.map(async (chain) => {
      const place = `${chain.family} ${chain.table} ${chain.name}`;
      return { ...chain, place, rules: await list<Rule>('rule', ['chain', place]) };
    }),
  );
}

const refusesAll = ({ expr }: Rule) =>
  expr.every((part) => !('match' in part)) && expr.some((part) => 'drop' in part || 'reject' in part);

async function replaceOwn(owner: string, openings: readonly Opening[]): Promise<boolean> {
  const chains = await foreignChains();
  const leftToFirewalld = chains.some(({ table }) => table === 'firewalld') && (await isFirewalldOn());
  const removals = chains.flatMap(({ place, rules }) =>
    rules.filter(({ comment }) => comment === owner).map(({ handle }) => `delete rule ${place} handle ${handle}`),
  );
  const closed = chains.filter(
    ({ table, policy, rules }) =>
      !(table === 'firewalld' && leftToFirewalld) && (policy === 'drop' || rules.some(refusesAll)),
  );
  const allowed = allowedBy(
    openings,
    closed.some(({ hook }) => hook === 'output'),
  );
  const additions = closed.flatMap(({ place, hook }) =>
    allowed
      .filter((each) => each.hook === hook)
      .map((each) => `insert rule ${place} ${nftMatch(each)} accept comment "${owner}"`),
  );
  if (removals.length + additions.length > 0) await run('nft', ['-f', '-'], [...removals, ...additions, ''].join('\n'));
  return additions.length > 0;
}

export const nftables: Firewall = {
  name: 'nftables',
  open: replaceOwn,
  close: async (owner) => void (await replaceOwn(owner, [])),
};

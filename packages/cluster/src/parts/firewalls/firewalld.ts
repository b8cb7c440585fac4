// firewalld owns its table, and at a reload keeps only its permanent settings.
//
// A zone of Coracle's own would need a reload, which ends whatever others have set for the moment. So the cluster's
// traffic is put in the zone `trusted`, and a table of ours keeps it from reaching more of the machine than it needs.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { findProgram, run, succeeds } from '../../system/programs.ts';
import { type Firewall, nftMatch, type Opening } from './firewall.ts';
import { dropTable, listTables, replaceTable } from './tables.ts';

/** Such as `['trusted', 'interface=coracle3']`, which is added with `--zone=trusted --add-interface=coracle3`. */
type Setting = [zone: string, entry: string];

/** firewalld's settings take no comment, so this file says which are ours. Like them, it outlasts a reboot. */
const recordOf = (owner: string) => `/etc/firewalld/${owner}.json`;
const limitsOf = (owner: string) => `${owner}-limits`;

/** The daemon answers from any network namespace, but its table is only in the one that it filters. */
export async function isFirewalldOn(): Promise<boolean> {
  if (!findProgram('firewall-cmd')) return false;
  return (await listTables()).includes('inet firewalld') && succeeds('firewall-cmd', ['--state']);
}

const isTrusted = (opening: Opening) => opening.in ?? opening.from;

async function settingsFor(openings: readonly Opening[]): Promise<Setting[]> {
  const trusted = openings.filter(isTrusted).map((each) => (each.in ? `interface=${each.in}` : `source=${each.from}`));
  const settings = [...new Set(trusted)].map((entry): Setting => ['trusted', entry]);
  for (const { to, port } of openings.filter((each) => !isTrusted(each))) {
    if (!port) continue;
    const rule = `rule family=ipv4 destination address=${to} port port=${port.number} protocol=${port.protocol} accept`;
    settings.push([(await run('firewall-cmd', ['--get-default-zone'])).trim(), `rich-rule=${rule}`]);
  }
  return settings;
}

/** A port that the user has added to the zone says nothing to firewalld, but it does say what pods may reach. */
async function usersPorts(): Promise<string[]> {
  const listed = await run('firewall-cmd', ['--zone=trusted', '--list-ports']);
  return [...listed.matchAll(/(\d+(?:-\d+)?)\/(tcp|udp)/g)].map(([, ports, protocol]) => `${protocol} dport ${ports}`);
}

function limits(openings: readonly Opening[], allowed: readonly string[]): string {
  const sources = openings.filter(isTrusted).map((each) => nftMatch({ hook: 'input', in: each.in, from: each.from }));
  return `chain input {
    type filter hook input priority 0;
    ct state established,related accept
    meta l4proto icmp accept
    ${allowed.map((match) => `${match} accept`).join('\n    ')}
    ${openings.flatMap((each) => (each.hook === 'input' ? `${nftMatch(each)} accept` : [])).join('\n    ')}
    ${[...new Set(sources)].map((source) => `${source} reject`).join('\n    ')}
  }`;
}

const recorded = (owner: string): Setting[] =>
  existsSync(recordOf(owner)) ? JSON.parse(readFileSync(recordOf(owner), 'utf8')) : [];

/** What the user has set for themselves must not be recorded as ours, or `close` would take it away. */
async function withoutUsersOwn(owner: string, settings: readonly Setting[]): Promise<Setting[]> {
  const ours: Setting[] = [];
  for (const [zone, entry] of settings) {
    const isRecorded = recorded(owner).some((each) => each.join() === [zone, entry].join());
    const query = ['--permanent', `--zone=${zone}`, `--query-${entry}`];
    if (isRecorded || !(await succeeds('firewall-cmd', query))) ours.push([zone, entry]);
  }
  return ours;
}

async function change(verb: 'add' | 'remove', settings: readonly Setting[]): Promise<void> {
  for (const [zone, entry] of settings) {
    for (const lasting of [[], ['--permanent']])
      await run('firewall-cmd', [...lasting, `--zone=${zone}`, `--${verb}-${entry}`]);
  }
}

export const firewalld: Firewall = {
  name: 'firewalld',
  async open(owner, openings) {
    if (!(await isFirewalldOn())) return false;
    await replaceTable(limitsOf(owner), limits(openings, await usersPorts()));
    const wanted = await withoutUsersOwn(owner, await settingsFor(openings));
    await change(
      'remove',
      recorded(owner).filter((old) => !wanted.some((each) => each.join() === old.join())),
    );
    writeFileSync(recordOf(owner), JSON.stringify(wanted));
    await change('add', wanted);
    return true;
  },
  async close(owner) {
    if (!existsSync(recordOf(owner))) return;
    if (await isFirewalldOn()) await change('remove', recorded(owner));
    else
      for (const [zone, entry] of recorded(owner))
        await run('firewall-offline-cmd', [`--zone=${zone}`, `--remove-${entry}`]);
    await dropTable(limitsOf(owner));
    rmSync(recordOf(owner));
  },
};

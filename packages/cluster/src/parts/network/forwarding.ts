// `net.ipv4.ip_forward` is one switch for the whole machine, and nothing says who relies on it.
import { readFileSync, writeFileSync } from 'node:fs';
import { listIfPresent, readIfPresent } from '../../system/files.ts';
import { run } from '../../system/programs.ts';
import { dropTable, listTables, replaceTable } from '../firewalls/tables.ts';
import { listLinks } from './links.ts';

const SETTING = '/proc/sys/net/ipv4/ip_forward';
/** An empty table says that Coracle turned it on. Like the switch, it is shared by all clusters and ends with a reboot. */
const NOTE_PREFIX = 'coracle-forwards-since-link-';

export async function turnForwardingOn(): Promise<void> {
  if (readFileSync(SETTING, 'utf8').trim() === '1') return;
  const newest = Math.max(...(await listLinks()).map(({ ifindex }) => ifindex));
  await replaceTable(NOTE_PREFIX + newest, '');
  writeFileSync(SETTING, '1');
}

/** Turns it off if Coracle turned it on, and there is no sign that anyone has come to need it. */
export async function releaseForwarding(): Promise<void> {
  const notes = (await listTables()).join().match(new RegExp(`${NOTE_PREFIX}\\d+`, 'g')) ?? [];
  if (notes.length === 0 || (await isClusterLeft())) return;
  const since = Math.min(...notes.map((note) => Number(note.slice(NOTE_PREFIX.length))));
  const isNeeded = await isNeededByOthers(since);
  for (const note of notes) await dropTable(note);
  if (isNeeded) return;
  writeFileSync(SETTING, '0');
  // A cluster that started just now may have found it on.
  if (await isClusterLeft()) await turnForwardingOn();
}

async function isClusterLeft(): Promise<boolean> {
  const hasBridge = (await listLinks()).some(({ ifname }) => /^coracle\d/.test(ifname));
  return hasBridge || (await listTables()).includes('ip coracle');
}

/** Docker, virtual machines and VPNs bring a link. Sharing a connection takes NAT. Others write the setting down. */
async function isNeededByOthers(sinceLink: number): Promise<boolean> {
  // The kernel removes the links of dead nodes and pods some time later.
  const isOurs = (name: string) => /^(cnode|cprobe)\d|^veth[0-9a-f]{8}$/.test(name);
  if ((await listLinks()).some(({ ifname, ifindex }) => ifindex > sinceLink && !isOurs(ifname))) return true;
  if (/\b(masquerade|snat)\b/i.test(await run('nft', ['--terse', 'list', 'ruleset']))) return true;
  const files = ['/etc/sysctl.conf', ...listIfPresent('/etc/sysctl.d').map((name) => `/etc/sysctl.d/${name}`)];
  return files.some(
    (file) => file.endsWith('.conf') && /^\s*net.ipv4.ip_forward\s*=\s*1/m.test(readIfPresent(file) ?? ''),
  );
}

// Whether traffic passes is found out by sending some. No reading of rules covers every firewall there is.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { ClusterError } from '../../system/cluster-error.ts';
import { run, searchPath } from '../../system/programs.ts';
import { bridgeName, nodeAddress, type Ranges } from '../folder/ranges.ts';
import { configureHost, ipBatch } from './links.ts';

const connect = `const [host, port] = process.argv.slice(1);
const end = (word) => () => process.stdout.write(word, process.exit);
require('node:net').connect({ host, port, timeout: 3500 }, end('yes')).on('error', end('no')).on('timeout', end('no'));`;

const listen = `require('node:net').createServer((socket) => socket.on('error', () => {}).end()).listen(80, '0.0.0.0', () => console.log());
process.stdin.on('close', process.exit).resume();`;

/** Opens a TCP connection from the network namespace of the process `from`. */
export async function connects(from: number, address: string, port: number): Promise<boolean> {
  return (
    (await run('nsenter', [`--target=${from}`, '--net', process.execPath, '-e', connect, address, `${port}`])) === 'yes'
  );
}

/** A network namespace that answers at port 80, and lasts no longer than this process. */
async function startHost(started: (() => Promise<unknown>)[], address: string, gateway: string) {
  const child = spawn('unshare', ['--net', process.execPath, '-e', listen], { env: { PATH: searchPath() } });
  const exited = once(child, 'exit');
  await Promise.race([once(child.stdout, 'data'), exited]);
  if (!child.pid || child.exitCode !== null) throw new ClusterError('cannot make a network namespace');
  const [pid, link] = [child.pid, `cprobe${child.pid}`];
  started.push(() => ipBatch([`link delete ${link}`]).finally(() => child.stdin.end() && exited));
  await ipBatch([`link add ${link} up type veth peer name eth0 netns ${pid}`]);
  await configureHost(pid, address, gateway);
  return { pid, link, address };
}

/**
 * Puts two stand-ins for nodes on the cluster's bridge, at addresses below the real nodes', and one host beyond it.
 * Resolves to the ways that are blocked.
 */
export async function blockedWays(ranges: Ranges, apiPort: number): Promise<string[]> {
  const bridge = bridgeName(ranges.block);
  const started: (() => Promise<unknown>)[] = [];
  try {
    const [one, other] = [
      await startHost(started, nodeAddress(ranges, 8), ranges.gateway),
      await startHost(started, nodeAddress(ranges, 9), ranges.gateway),
    ];
    const beyond = await startHost(started, `${ranges.probes}.2`, `${ranges.probes}.1`);
    await ipBatch([
      ...[one, other].map(({ link }) => `link set ${link} master ${bridge}`),
      `address add ${ranges.probes}.1/24 dev ${beyond.link}`,
    ]);
    writeFileSync(`/proc/sys/net/ipv4/conf/${beyond.link}/forwarding`, '1');
    const ways = {
      'from nodes to the API server': connects(one.pid, ranges.gateway, apiPort),
      'from the machine to nodes': connects(process.pid, one.address, 80),
      'between nodes': connects(one.pid, other.address, 80),
      'from nodes to other networks': connects(one.pid, beyond.address, 80),
    };
    const verdicts = await Promise.all(Object.values(ways));
    return Object.keys(ways).filter((_, index) => !verdicts[index]);
  } finally {
    await Promise.all(started.map((stop) => stop()));
  }
}

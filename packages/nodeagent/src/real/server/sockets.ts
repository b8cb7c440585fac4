// What listens in a pod. A manifest's `ports` are only a remark: a program may listen on others, or on loopback alone.
import { readFile } from 'node:fs/promises';
import type { ListeningSocket, PodSockets } from '@coracle/api';
import { runProgram } from '../../system/programs.ts';
import type { Backend } from './backend.ts';
import { type ContainerRequest, findPod, HttpError } from './containers.ts';

const MAX_SOCKETS = 1000;
const LIMITS = { timeoutMs: 5000 };

/** Only `ss` tells whether a socket on `::` takes IPv4 too. /proc/net/tcp6 shows both kinds alike. */
const LISTENING = ['--no-header', '--listening', '--numeric', '--tcp', '--udp'];

export async function listSockets({ pods, runtime }: Backend, target: ContainerRequest): Promise<PodSockets> {
  const { metadata, spec } = findPod(pods, target);
  const { uid } = metadata;
  const sandboxId = pods.sandboxId(uid);
  const network = sandboxId && !spec.hostNetwork ? await runtime.networkNamespace(sandboxId) : undefined;
  if (!sandboxId || !(network || spec.hostNetwork)) throw new HttpError(400, `pod "${target.pod}" is not running`);

  const all = parseSockets(
    network
      ? await runProgram('nsenter', [`--net=${network}`, 'ss', ...LISTENING], LIMITS)
      : await runProgram('ss', [...LISTENING, '--processes'], LIMITS),
  );
  const sockets: ListeningSocket[] = [];
  for (const { pid, ...socket } of all.slice(0, MAX_SOCKETS)) {
    sockets.push(network || (await isInPod(pid, uid)) ? socket : { ...socket, isForeign: true });
  }
  return { uid, sockets, isPartial: all.length > MAX_SOCKETS };
}

/** `tcp LISTEN 0 511 [fe80::1]%eth0:80 [::]:* users:(("nginx",pid=7,fd=6))` */
const LINE = /^(tcp|udp) +\S+ +\d+ +\d+ +\[?([\da-f.:*]+?)\]?(?:%(\S+))?:(\d+) (?:.*?",pid=(\d+),)?/;

const LOOPBACK_OF: Record<string, string> = { '0.0.0.0': '127.0.0.1', '*': '127.0.0.1', '::': '::1' };

export function parseSockets(output: string): (ListeningSocket & { pid?: number })[] {
  const sockets = new Map<string, ListeningSocket & { pid?: number }>();
  for (const line of output.split('\n')) {
    const [, protocol, bound, device, port, pid] = LINE.exec(line) ?? [];
    if (!bound) continue;
    const plain = bound.replace(/^::ffff:(?=\d+\.)/, '');
    const address = (device === 'lo' && LOOPBACK_OF[plain]) || plain;
    // With SO_REUSEPORT, each worker has a socket of its own on one address.
    sockets.set(`${protocol} ${address} ${port}`, {
      protocol: protocol === 'tcp' ? 'TCP' : 'UDP',
      address,
      port: Number(port),
      ...(pid && { pid: Number(pid) }),
    });
  }
  return [...sockets.values()].sort((a, b) => a.protocol.localeCompare(b.protocol) || a.port - b.port);
}

/** A pod's cgroup is named after its uid, in which systemd writes `_` for `-`. */
async function isInPod(pid: number | undefined, uid: string): Promise<boolean> {
  // The process may have ended meanwhile.
  const cgroups = pid ? await readFile(`/proc/${pid}/cgroup`, 'utf8').catch(() => '') : '';
  return cgroups.replaceAll('_', '-').includes(uid);
}

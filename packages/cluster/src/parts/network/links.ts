import { run } from '../../system/programs.ts';

interface Link {
  ifname: string;
  /** The kernel counts these up, so a later link has a higher one. */
  ifindex: number;
  address?: string;
}

export function ipBatch(commands: readonly string[]): Promise<string> {
  return run('ip', ['-batch', '-'], `${commands.join('\n')}\n`);
}

/** Sets up the network namespace of the process `pid`, which has just been given an `eth0`. */
export async function configureHost(pid: number, address: string, gateway: string): Promise<void> {
  const commands = [
    'link set lo up',
    `address add ${address}/24 dev eth0`,
    'link set eth0 up',
    `route add default via ${gateway}`,
  ];
  await run('nsenter', [`--target=${pid}`, '--net', 'ip', '-batch', '-'], `${commands.join('\n')}\n`);
}

export async function listLinks(): Promise<Link[]> {
  return JSON.parse(await run('ip', ['-json', 'link', 'show']));
}

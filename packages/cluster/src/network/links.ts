import { run } from '../system/programs.ts';

interface Link {
  ifname: string;
  /** The kernel counts these up, so a later link has a higher one. */
  ifindex: number;
  address?: string;
}

export function ipBatch(commands: readonly string[]): Promise<string> {
  return run('ip', ['-batch', '-'], `${commands.join('\n')}\n`);
}

export async function listLinks(): Promise<Link[]> {
  return JSON.parse(await run('ip', ['-json', 'link', 'show']));
}

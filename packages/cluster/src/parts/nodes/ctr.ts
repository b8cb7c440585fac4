import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { ClusterError } from '../../system/cluster-error.ts';
import { searchPath } from '../../system/programs.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { startTimeoutMs } from '../supervisor/start-timeout.ts';
import { withSocket } from './containerd-socket.ts';

/** Runs containerd's own client on what the node's pods use. It rejects with containerd's reason alone. */
export function ctr(folder: DataFolder, node: string, args: readonly string[], input?: AsyncIterable<unknown>) {
  return withSocket(folder, node, async (socket) => {
    const env = { ...process.env, PATH: searchPath() };
    const flags = [`--address=${socket}`, '--namespace=k8s.io', `--connect-timeout=${startTimeoutMs()}ms`];
    const child = spawn('ctr', [...flags, ...args], { env });
    // A broken pipe says only that ctr has ended, and ctr says why. A fault of the input is the cause of its failure.
    const feeding = pipeline(input ?? [], child.stdin).catch((error) =>
      error instanceof ClusterError ? error : undefined,
    );
    const [output, complaint, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    if (code === 0) return output;
    const reason = complaint
      .trim()
      .split('\n')
      .at(-1)
      ?.replace(/^.*ctr: /, '');
    throw (await feeding) ?? new ClusterError(reason || 'ctr failed');
  });
}

/** The words on each line of one of its listings, without the heading. */
export async function ctrTable(folder: DataFolder, node: string, args: readonly string[]): Promise<string[][]> {
  const [, ...lines] = (await ctr(folder, node, args)).trim().split('\n');
  return lines.map((line) => line.trim().split(/\s+/));
}

import { statfs } from 'node:fs/promises';
import { parseFigures, readKernelFile, TICKS_PER_SECOND } from './kernel-files.ts';
import type { FileSystem, Link, NodeSample } from './sample.ts';

export function readMachine(): Pick<NodeSample, 'usage' | 'bootedAt'> {
  const stat = readKernelFile('/proc/stat');
  const ticks = stat.slice(0, stat.indexOf('\n')).split(/ +/).map(Number);
  const [, user = 0, nice = 0, system = 0, _idle, _waiting, interrupts = 0, softInterrupts = 0] = ticks;
  const userSeconds = (user + nice) / TICKS_PER_SECOND;
  const systemSeconds = (system + interrupts + softInterrupts) / TICKS_PER_SECOND;
  const memory = parseFigures(readKernelFile('/proc/meminfo'));
  const bytes = (name: string) => (memory[name] ?? 0) * 1024;
  return {
    bootedAt: (parseFigures(stat).btime ?? 0) * 1000,
    usage: {
      at: Date.now(),
      cpu: { seconds: userSeconds + systemSeconds, userSeconds, systemSeconds },
      memory: {
        usage: bytes('MemTotal') - Math.min(bytes('MemFree'), bytes('MemAvailable')),
        // So what is left is the figure that eviction goes by.
        workingSet: bytes('MemTotal') - bytes('MemAvailable'),
        rss: bytes('AnonPages'),
        cache: bytes('Cached'),
        limit: bytes('MemTotal'),
      },
    },
  };
}

/** Those of the network that a process is in, without loopback and the node's ends of its pods' links. */
export function readLinks(pid: number | 'self'): Link[] {
  const trafficOf = ([bytes = 0, packets = 0, errors = 0, dropped = 0]: number[]) => ({
    bytes,
    packets,
    errors,
    dropped,
  });
  return [...readKernelFile(`/proc/${pid}/net/dev`).matchAll(/^ *([^\s:]+):(.*)$/gm)]
    .map(([, name = '', text = '']) => {
      const columns = text.trim().split(/ +/).map(Number);
      return { name, received: trafficOf(columns), sent: trafficOf(columns.slice(8)) };
    })
    .filter(({ name }) => name !== 'lo' && !name.startsWith('veth'));
}

export async function readFileSystem(folder: string): Promise<FileSystem> {
  const { blocks, bavail, bfree, bsize, files, ffree } = await statfs(folder);
  return {
    capacityBytes: blocks * bsize,
    availableBytes: bavail * bsize,
    usedBytes: (blocks - bfree) * bsize,
    inodes: files,
    inodesFree: ffree,
    inodesUsed: files - ffree,
  };
}

/** `/dev/sda` for `8:0`. */
export function deviceName(numbers: string): string {
  const name = /^DEVNAME=(.+)$/m.exec(readKernelFile(`/sys/dev/block/${numbers}/uevent`))?.[1];
  return name ? `/dev/${name}` : numbers;
}

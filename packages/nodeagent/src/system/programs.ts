import { spawn } from 'node:child_process';

const DEBIAN_PACKAGES = {
  conntrack: 'conntrack',
  ip: 'iproute2',
  mount: 'mount',
  nft: 'nftables',
  systemctl: 'systemd',
  umount: 'mount',
};

interface Extras {
  input?: string;
  /** Becomes the program's file descriptor 3. */
  descriptor?: number;
  /** By default a minute. */
  timeoutMs?: number;
}

/** Runs one of the machine's tools, with no shell, and resolves to what it printed. */
export function runProgram(
  program: keyof typeof DEBIAN_PACKAGES,
  args: string[],
  extras: Extras = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const fail = (why: string) => reject(new Error(`${program} ${args.join(' ')} failed: ${why}`));
    const stdio = ['pipe', 'pipe', 'pipe', extras.descriptor ?? 'ignore'] as const;
    const child = spawn(program, args, { stdio: [...stdio], timeout: extras.timeoutMs ?? 60_000 });
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name]?.setEncoding('utf8').on('data', (text) => {
        printed[name] += text;
      });
    }
    child.on('error', ({ code, message }: NodeJS.ErrnoException) =>
      fail(code === 'ENOENT' ? `it is not installed (Debian's package: ${DEBIAN_PACKAGES[program]})` : message),
    );
    child.on('close', (code, signal) => {
      if (code === 0) resolve(printed.stdout);
      else fail(printed.stderr.trim().slice(0, 2000) || `it ended with ${signal ?? code}`);
    });
    // A program that exits before reading is reported above, with its own words.
    child.stdin?.on('error', () => {}).end(extras.input);
  });
}

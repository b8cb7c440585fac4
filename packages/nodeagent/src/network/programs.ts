import { execFile } from 'node:child_process';

const debianPackages = { ip: 'iproute2', nft: 'nftables', conntrack: 'conntrack' };

/** Runs one of the kernel's network tools, with no shell, and resolves to what it printed. */
export function runProgram(program: keyof typeof debianPackages, args: string[], input = ''): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { timeout: 60_000, maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const missing = `it is not installed (Debian's package: ${debianPackages[program]})`;
      const why = error.code === 'ENOENT' ? missing : stderr.trim().slice(0, 2000) || error.message;
      reject(new Error(`${program} ${args.join(' ')} failed: ${why}`));
    });
    // A program that exits before reading is reported above, with its own words.
    child.stdin?.on('error', () => {}).end(input);
  });
}

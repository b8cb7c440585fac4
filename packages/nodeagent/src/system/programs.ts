import { execute, type ProgramOptions } from '@coracle/component/programs';

const DEBIAN_PACKAGES = {
  conntrack: 'conntrack',
  ctr: 'containerd',
  ip: 'iproute2',
  iptables: 'iptables',
  mount: 'mount',
  nft: 'nftables',
  nsenter: 'util-linux',
  rm: 'coreutils',
  ss: 'iproute2',
  systemctl: 'systemd',
  umount: 'mount',
};

/** Runs one of the machine's tools, by default for at most a minute, and resolves to what it printed. */
export async function runProgram(
  program: keyof typeof DEBIAN_PACKAGES,
  args: string[],
  options: ProgramOptions = {},
): Promise<string> {
  const failed = (why: string) => new Error(`${program} ${args.join(' ')} failed: ${why.slice(0, 2000)}`);
  const { output, failure } = await execute(program, args, { timeoutMs: 60_000, ...options }).catch(
    ({ code, message }: NodeJS.ErrnoException) => {
      throw failed(code === 'ENOENT' ? `it is not installed (Debian's package: ${DEBIAN_PACKAGES[program]})` : message);
    },
  );
  if (failure) throw failed(failure);
  return output;
}

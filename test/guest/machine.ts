// A machine under QEMU's software emulation, which has this checkout on a second disk and is reached through ssh.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { installationRoot } from '@coracle/cluster';
import { attempt, type Outcome, start, tool } from '../support/commands.ts';
import { upstreamProgram } from '../support/upstream.ts';
import { until } from '../support/waiting.ts';
import { type Edition, guestUser, imageOf } from './image.ts';

/** The tests have a network namespace to themselves, and run one guest at a time. */
const sshPort = 2222;
/** Only ends a wait for a guest that hangs: a busy host makes each step several times slower. */
const patienceMs = 30 * 60_000;

/**
 * The guest has no registry, so it gets this machine's build, which needs nothing from node_modules. The times of the
 * files tell `npm start` that nothing needs installing or building.
 */
const makeCheckoutDisk = `
folder=$1 kubectl=$2 tree=$1/checkout
ssh-keygen -q -t ed25519 -N '' -f "$folder/key"
mkdir -p "$tree/.cache/bin" "$tree/node_modules"
tar --create --exclude=node_modules --exclude='*.cache*' \\
  action.yml bin deploy dist examples packages proto scripts package*.json Dockerfile .dockerignore docker-compose.yml |
  tar --extract --directory="$tree"
touch "$tree/node_modules/.package-lock.json" "$tree/dist/proto"
cp "$folder/key.pub" "$tree/.cache/guest.pub"
cp "$kubectl" "$tree/.cache/bin/"
chown -hR ${guestUser.id}:${guestUser.id} "$tree"
/usr/sbin/mke2fs -q -t ext4 -E root_owner=${guestUser.id}:${guestUser.id} -d "$tree" "$folder/checkout.disk" 512M
rm -r --one-file-system "$tree"`;

/** Under emulation, each of these would add seconds to a boot, and a cluster meets none of them. */
const unneeded = {
  devices: ['sata', 'smbus', 'i8042', 'vmport'],
  modules: ['cfg80211', 'pcspkr', 'lpc_ich', 'aesni_intel', 'evdev', 'button', 'qemu_fw_cfg'],
  services: [
    ...['apparmor', 'e2scrub_reap', 'getty-static', 'systemd-binfmt', 'systemd-network-generator'],
    ...['configfs', 'drm', 'efi_pstore', 'fuse'].map((module) => `modprobe@${module}`),
  ],
  mounts: ['dev-hugepages', 'sys-fs-fuse-connections', 'sys-kernel-config', 'sys-kernel-debug', 'sys-kernel-tracing'],
};

const kernelLine = [
  'root=/dev/vda rw console=ttyS0 quiet tsc=reliable systemd.ssh_auto=no',
  // Self-tests, hardening, and the instructions that repeat themselves to copy memory are all slow to emulate.
  'cryptomgr.notests mitigations=off init_on_alloc=0 audit=0 lsm=apparmor clearcpuid=rep_good',
  // QEMU finds its translation of a program's code again only at the same address.
  'norandmaps',
  `modprobe.blacklist=${unneeded.modules}`,
  ...unneeded.services.map((name) => `systemd.mask=${name}.service`),
  ...unneeded.mounts.map((name) => `systemd.mask=${name}.mount`),
].join(' ');

function qemuArguments(folder: string, edition: Edition): string[] {
  const image = imageOf(edition);
  const disk = (file: string) => ['-drive', `file=${file},format=raw,if=virtio,cache=unsafe,snapshot=on`];
  return [
    ...['-accel', 'tcg', '-machine', `q35,${unneeded.devices.map((name) => `${name}=off`)}`],
    ...['-cpu', 'qemu64,-svm,+ssse3,+sse4.1,+sse4.2,+popcnt,+aes,+pclmulqdq'],
    // The clock counts instructions, so a slow or busy host trips no timeout in the guest.
    ...['-smp', '1', '-icount', 'shift=0,sleep=on', '-rtc', 'clock=vm'],
    ...['-m', '3072', '-nodefaults', '-display', 'none', '-serial', `file:${join(folder, 'console')}`],
    ...['-kernel', image.kernel, '-initrd', image.initramfs, '-append', kernelLine],
    ...disk(image.disk),
    ...disk(join(folder, 'checkout.disk')),
    ...['-device', 'virtio-rng-pci'],
    ...['-nic', `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${sshPort}-:22`],
  ];
}

/** What a user's shell has after `npm link` and the `export` that `npm start` prints. */
const profile = `
cd ${guestUser.checkout}
export PATH=$PWD/.cache/bin:$PATH KUBECONFIG=~/.local/state/coracle/default/kubeconfig
coracle() { sudo node ${guestUser.checkout}/bin/coracle.js "$@"; }
eventually() { local end=$((SECONDS + 120)); until "$@"; do [ $SECONDS -lt $end ] || return 1; sleep 1; done; }
set -eo pipefail`;

export class Guest {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Runs a bash script as the ordinary user, in the checkout. `coracle` in it runs under sudo. */
  attempt(script: string): Promise<Outcome> {
    const options = {
      IdentityFile: join(this.#folder, 'key'),
      UserKnownHostsFile: join(this.#folder, 'known-hosts'),
      StrictHostKeyChecking: 'accept-new',
      BatchMode: 'yes',
      LogLevel: 'error',
      // One login serves all the scripts, as one terminal would.
      ControlMaster: 'auto',
      ControlPath: join(this.#folder, 'login'),
      ControlPersist: 'yes',
    };
    const flags = Object.entries(options).map(([name, value]) => `-o${name}=${value}`);
    const destination = ['-F', 'none', '-p', `${sshPort}`, `${guestUser.name}@127.0.0.1`];
    return attempt('ssh', [...flags, ...destination, 'eval "$(cat)"'], { input: `${profile}\n${script}` });
  }

  /** Resolves to what the script prints, and rejects if one of its commands fails. */
  async run(script: string): Promise<string> {
    const { code, stdout, stderr } = await this.attempt(script);
    if (code !== 0) throw new Error(`In the guest, this exited with ${code}:\n${script}\n${stdout}${stderr}`);
    return stdout.trim();
  }

  get console(): string {
    return readFileSync(join(this.#folder, 'console'), 'utf8');
  }

  /** Resolves once the machine has come up so many times. */
  async untilBooted(times: number): Promise<void> {
    await until(() => this.console.split('guest login:').length > times, patienceMs).catch(() => {
      throw new Error(`The guest does not boot. Its console ends with:\n${this.console.slice(-3000)}`);
    });
    await until(() => this.run('systemctl is-system-running --wait || true'), patienceMs);
  }

  async reboot(): Promise<void> {
    const boots = this.console.split('guest login:').length - 1;
    await this.attempt('sudo systemctl reboot');
    await this.untilBooted(boots + 1);
  }

  /** Ends every session of the user and kills its processes, as leaving a desktop does. The next script logs in anew. */
  async logOut(): Promise<void> {
    const session = await this.run('echo $XDG_SESSION_ID');
    await this.attempt(`sudo loginctl terminate-user ${guestUser.name}; sleep infinity`);
    const hasEnded = `! systemctl is-active session-${session}.scope | grep -x -e active -e deactivating`;
    await until(() => this.run(hasEnded), patienceMs);
  }
}

export async function bootGuest(edition: Edition): Promise<{ folder: string; remove(): Promise<void> }> {
  const kubectl = upstreamProgram('kubectl');
  if (!kubectl) throw new Error('The guest needs kubectl. Put that or micromamba on PATH.');
  const folder = mkdtempSync(join(tmpdir(), 'coracle-guest-'));
  await tool('sh')(['-ec', makeCheckoutDisk, 'sh', folder, kubectl], { cwd: installationRoot() });

  const qemu = start('qemu-system-x86_64', qemuArguments(folder, edition), { env: { TMPDIR: folder } });
  const ended = Promise.all([text(qemu.stderr), once(qemu, 'exit')]);
  const remove = async () => {
    qemu.kill('SIGKILL');
    await ended;
    rmSync(folder, { recursive: true });
  };
  try {
    const failure = ended.then(([errors]) => Promise.reject(new Error(`QEMU has ended: ${errors}`)));
    await Promise.race([new Guest(folder).untilBooted(1), failure]);
    return { folder, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

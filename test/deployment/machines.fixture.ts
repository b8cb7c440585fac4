// Several machines on one network, each a set of namespaces, that run the units in deploy/systemd as written.
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { coracleEntry, start, tool } from '../support/index.ts';

const ip = tool('ip');

/** Runs as a machine's first process. What a machine writes under /var and /etc lands in its own folder. */
const boot = `
set -e
disk=$1 name=$2
mount --make-rshared /
mount -t tmpfs tmpfs /run
mount --bind "$disk/lib" /var/lib
mount --bind "$disk/log" /var/log
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$disk/etc,workdir=$disk/work" /etc
rm -f /etc/resolv.conf && : >/etc/resolv.conf
ln -sf "$3" /run/coracle-command
echo "$name" >/proc/sys/kernel/hostname
read -r pid _ <"$disk/proc/self/stat"
echo "$pid"
exec catatonit -P`;

export class Network {
  #machines = [];

  /** `prefix` is the first three numbers of every address. This process is at .1. */
  constructor(folder, bridge, prefix) {
    Object.assign(this, { folder, bridge, prefix });
  }

  async connect() {
    await ip(`link add ${this.bridge} up type bridge`);
    await ip(`address add ${this.prefix}.1/24 dev ${this.bridge}`);
  }

  async addMachine(name, host) {
    const disk = join(this.folder, name);
    for (const part of ['lib', 'log', 'etc', 'work', 'proc']) mkdirSync(join(disk, part), { recursive: true });
    // The outer /proc is kept in view for a moment, since only there is the pid one that we can use.
    const script = `mount --bind /proc "$1/proc"; mount -t proc proc /proc\n${boot}`;
    const namespaces = ['--net', '--mount', '--uts', '--pid', '--fork', '--kill-child'];
    const holder = start('unshare', [...namespaces, 'sh', '-c', script, 'boot', disk, name, coracleEntry]);
    this.#machines.push(holder);
    const failure = once(holder.stderr, 'data').then((text) =>
      Promise.reject(new Error(`${name} did not boot: ${text}`)),
    );
    const pid = Number(await Promise.race([once(holder.stdout, 'data'), failure]));

    const machine = new Machine(pid);
    await ip(`link add ${this.bridge}-${host} up master ${this.bridge} type veth peer name eth0 netns ${pid}`);
    await machine.run('ip -batch -', {
      input: `link set lo up\nlink set eth0 up\naddress add ${this.prefix}.${host}/24 dev eth0\n`,
    });
    return machine;
  }

  async remove() {
    await Promise.all(this.#machines.map((holder) => holder.kill('SIGKILL') && once(holder, 'close')));
    await ip.attempt(`link delete ${this.bridge}`);
  }
}

class Machine {
  constructor(pid) {
    this.pid = pid;
    this.run = tool('nsenter', [`--target=${pid}`, '--net', '--mount', '--uts', '--pid']);
  }

  /** Does what systemd would with the unit's folder, settings and command. `env` stands for /etc/default. */
  async startUnit(name, credentials, env = {}) {
    const unit = readFileSync(`deploy/systemd/coracle-${name}.service`, 'utf8');
    const [folder, settings, command] = ['WorkingDirectory', 'EnvironmentFile', 'ExecStart'].map(
      (key) => unit.match(`\n${key}=(.*)`)[1],
    );
    await this.run(['sh', '-c', 'mkdir -p "$1" && cp -r "$0/." "$1"', credentials, folder]);
    const exec = command
      .replace(' coracle ', ` ${process.execPath} /run/coracle-command `)
      .replace('%H', '$(hostname)');
    const script = `set -ea; echo $$ >/run/unit.pid; cd ${folder}; . ${settings}; exec ${exec}`;

    let [log, stopping] = ['', false];
    const keepRunning = async () => {
      const child = this.run.start(['sh', '-c', script], { env });
      child.stderr.on('data', (chunk) => {
        log += chunk;
      });
      const [code] = await once(child, 'exit');
      return stopping || !existsSync(`/proc/${this.pid}/root`) ? code : sleep(1000).then(keepRunning);
    };
    const exited = keepRunning();
    return {
      log: () => log,
      /** Resolves to its exit code. */
      stop: () => {
        stopping = true;
        return this.run(['sh', '-c', 'kill $(cat /run/unit.pid)']).then(() => exited);
      },
    };
  }
}

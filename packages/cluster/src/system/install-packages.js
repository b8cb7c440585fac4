// Plain JavaScript, because set-up runs it on a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { familyOf, howToInstall } from './distributions.js';

/** Debian starts and enables a server as soon as it is installed. Coracle runs its own. */
const serviceOf = {
  containerd: 'containerd',
  'docker-registry': 'docker-registry',
  'etcd-server': 'etcd',
  haproxy: 'haproxy',
  'nginx-light': 'nginx',
};

/** The commands that will put these packages' services back as they are now. So a user's own stays as it is. */
function undoingServices(packages) {
  if (!existsSync('/run/systemd/system')) return [];
  const services = packages.flatMap((name) => serviceOf[name] ?? []);
  const lacking = (state) => services.filter((name) => spawnSync('systemctl', [state, name]).status !== 0);
  const undo = { disable: lacking('is-enabled'), stop: lacking('is-active') };
  return Object.entries(undo).flatMap(([verb, names]) => names.map((name) => ['systemctl', '--quiet', verb, name]));
}

const isRoot = () => process.getuid?.() === 0;

/** Whether the command succeeds. */
function runAsRoot(command, stdio = 'inherit') {
  const [program, ...args] = isRoot() ? command : ['sudo', ...command];
  const { status, error } = spawnSync(program, args, { stdio });
  if (error && !isRoot()) throw new Error('Installing needs root, and there is no sudo. Run this again as root.');
  if (error) throw new Error(`Cannot run ${program}: ${error.message}`);
  return status === 0;
}

const apt = (...args) => runAsRoot(['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args]);

export function installPackages(packages) {
  if (familyOf() !== 'debian') throw new Error(`Some programs are missing. Run: ${howToInstall(packages)}`);
  console.log(`Installing from Debian${isRoot() ? '' : ', with sudo'}: ${packages.join(' ')}`);
  // This fails if any one source does, and that may be one which holds none of these packages.
  apt('update');
  const undoing = undoingServices(packages);
  // A machine that has just booted may be installing its own updates.
  const flags = ['--yes', '--no-install-recommends', '--no-remove', '--option=DPkg::Lock::Timeout=300'];
  const isInstalled = apt('install', ...flags, ...packages);
  // An installation that fails may have started some of them.
  for (const command of undoing) runAsRoot(command, isInstalled ? 'inherit' : 'ignore');
  if (!isInstalled) throw new Error(`apt-get has failed, for the reason above. Run: ${howToInstall(packages)}`);
}

// Runs on a fresh clone, so it uses nothing but Node.js itself.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const isRoot = process.getuid?.() === 0;

const requirements = JSON.parse(readFileSync(join(root, 'packages/cluster/src/system/requirements.json'), 'utf8'));

export function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

export function hasProgram(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/local/sbin', '/usr/sbin', '/sbin'];
  return folders.some((folder) => existsSync(join(folder, name)));
}

/** Runs a command with its output shown, and ends this script if it fails. */
export function run([program, ...args], options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) fail(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

export function asRoot(command, purpose) {
  if (isRoot) return command;
  if (!hasProgram('sudo')) fail(`${purpose} needs root, and there is no sudo. As root, run: ${command.join(' ')}`);
  return ['sudo', ...command];
}

function checkMachine() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) fail(`Coracle needs Node.js 20.19 or newer, not ${process.version}.`);
  if (process.platform !== 'linux') fail('A local cluster needs Linux. On macOS and Windows, use `docker compose up`.');
}

/** Debian starts a server as soon as it is installed. Coracle runs its own, so those are switched off again. */
const serviceOf = { 'etcd-server': 'etcd', 'nginx-light': 'nginx', 'docker-registry': 'docker-registry' };

function installPackages(packages) {
  if (!hasProgram('apt-get'))
    fail(`Install the equivalents of these Debian packages, then try again: ${packages.join(' ')}`);
  console.log(`Installing from Debian${isRoot ? '' : ', with sudo'}: ${packages.join(' ')}`);
  const apt = (...args) =>
    run(asRoot(['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args], 'Installing'));
  apt('update');
  apt('install', '--yes', '--no-install-recommends', ...packages);
  const services = packages.flatMap((name) => serviceOf[name] ?? []);
  if (services.length > 0 && existsSync('/run/systemd/system')) {
    run(asRoot(['systemctl', 'disable', '--now', ...services], 'Installing'));
  }
}

function installPrograms(extra) {
  const wanted = Object.entries({
    ...requirements.controlPlane,
    ...requirements.snapshots,
    ...requirements.nodes,
    ...extra,
  });
  const missing = wanted.filter(([program]) => !hasProgram(program)).map(([, name]) => name);
  if (!requirements.cni.folders.some((folder) => existsSync(join(folder, 'bridge'))))
    missing.push(requirements.cni.package);
  if (missing.length > 0) installPackages([...new Set(missing)]);
}

const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function installModules() {
  if (modified('node_modules/.package-lock.json') >= modified('package-lock.json')) return;
  console.log('Installing the npm packages');
  run(['npm', 'install', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error']);
}

export function buildIfStale() {
  const under = (folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path));
  const sources = ['package-lock.json', 'scripts/build.js', ...under('packages'), ...under('proto')];
  // The build writes this last.
  const built = modified('dist/proto');
  if (sources.every((path) => /\.(test|fixture)\.ts$/.test(path) || modified(path) <= built)) return;
  console.log('Building');
  run([process.execPath, 'scripts/build.js']);
}

/** Installs and builds what is missing. `extra` maps further programs to their Debian packages. */
export function prepare(extra = {}) {
  checkMachine();
  installPrograms(extra);
  installModules();
  buildIfStale();
}

// Runs on a fresh clone, so it uses nothing but Node.js itself.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installPackages } from '../../packages/cluster/src/system/install-packages.js';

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

/** Runs a command with its output shown, and returns its exit code. */
function attempt([program, ...args], options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) fail(`Cannot run ${program}: ${error.message}`);
  return status ?? 1;
}

/** The same, but a failure ends this script. */
export function run(command, options) {
  const status = attempt(command, options);
  if (status !== 0) process.exit(status);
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

function installPrograms(extra) {
  const wanted = Object.entries({
    ...requirements.controlPlane,
    ...requirements.snapshots,
    ...requirements.nodes,
    ...requirements.ingress,
    ...extra,
  });
  const missing = wanted.filter(([program]) => !hasProgram(program)).map(([, name]) => name);
  if (!requirements.cni.folders.some((folder) => existsSync(join(folder, 'bridge'))))
    missing.push(requirements.cni.package);
  try {
    if (missing.length > 0) installPackages([...new Set(missing)]);
  } catch (error) {
    fail(error.message);
  }
}

const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function installModules() {
  if (modified('node_modules/.package-lock.json') >= modified('package-lock.json')) return;
  console.log('Installing the npm packages');
  run(['npm', 'install', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error']);
}

export function buildIfStale() {
  const under = (folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path));
  const sources = [
    'package-lock.json',
    'scripts/build.js',
    'scripts/bundles.js',
    'scripts/plain-spreads.js',
    ...under('packages'),
    ...under('proto'),
  ];
  // The build writes this last.
  const built = modified('dist/proto');
  if (sources.every((path) => /\.(test|fixture)\.ts$/.test(path) || modified(path) <= built)) return;
  console.log('Building');
  run([process.execPath, 'scripts/build.js']);
}

/** What these scripts write under sudo goes to the checkout's owner, who could otherwise not build or delete it. */
function handBackAtExit() {
  const { uid, gid } = statSync(root);
  if (!isRoot || uid === 0) return;
  process.once('SIGINT', () => process.exit(130));
  process.once('exit', () => {
    const workspaces = readdirSync(join(root, 'packages')).map((name) => `packages/${name}/node_modules`);
    const written = ['.cache', 'dist', 'node_modules', 'package-lock.json', ...workspaces].filter(modified);
    attempt(['find', ...written, '-xdev', '-user', '0', '-exec', 'chown', '-h', `${uid}:${gid}`, '{}', '+']);
  });
}

/** Installs and builds what is missing. `extra` maps further programs to their Debian packages. */
export function prepare(extra = {}) {
  checkMachine();
  handBackAtExit();
  installPrograms(extra);
  installModules();
  buildIfStale();
}

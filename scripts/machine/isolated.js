import { spawnSync } from 'node:child_process';
import { asRoot, isRoot, run } from './prepare.js';

const isolate = ['unshare', '--net', ...(isRoot ? [] : ['--map-root-user'])];
const withLoopback = ['sh', '-c', 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec "$@"', 'sh'];

/** Some systems, such as Ubuntu 24.04, give an ordinary user no user namespace, or no rights in it. */
function mayIsolate() {
  const [program, ...args] = [...isolate, ...withLoopback, 'true'];
  return isRoot || spawnSync(program, args).status === 0;
}

/** Runs this whole script again, with the variables that it heeds and that sudo would drop. */
function repeatAsRoot() {
  console.log('This system gives an ordinary user no network namespace, so this runs with sudo');
  const heeded = Object.entries(process.env).filter(([name]) => /^(PATH|CI|NO_COLOR|TMPDIR|CORACLE_.*)$/.test(name));
  run(asRoot(['env', ...heeded.map((pair) => pair.join('=')), ...process.argv], 'A network namespace'));
}

/** Runs Node.js with upstream's programs at hand, in a network namespace that has no route out. */
export async function runIsolated(nodeArguments) {
  if (!mayIsolate()) return repeatAsRoot();

  // This is the last moment at which anything can be downloaded.
  const { tsImport } = await import('tsx/esm/api');
  const { installUpstreamPrograms } = await tsImport('../../test/support/upstream.ts', import.meta.url);
  installUpstreamPrograms();

  // With sudo's variables, a test's `coracle` would write to the real home of the person who runs the tests.
  // Extra authorities vouch for nothing in there, and reading them triples the time that Node.js takes to start.
  const isDropped = (name) => /^((https?|all)_proxy|SUDO_.*|NODE_EXTRA_CA_CERTS)$/i.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isDropped(name)));
  if (!isRoot) env.CORACLE_TEST_ROOTLESS = '1';

  const dieWithParent = ['setpriv', '--pdeathsig', 'TERM'];
  run([...isolate, ...dieWithParent, ...withLoopback, process.execPath, ...nodeArguments], { env });
}

import { isRoot, run } from './prepare.js';

/** Runs Node.js with upstream's programs at hand, in a network namespace that has no route out. */
export async function runIsolated(nodeArguments) {
  // This is the last moment at which anything can be downloaded.
  const { tsImport } = await import('tsx/esm/api');
  const { installUpstreamPrograms } = await tsImport('../../test/support/upstream.ts', import.meta.url);
  installUpstreamPrograms();

  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(https?|all)_proxy$/i.test(name)));
  if (!isRoot) env.CORACLE_TEST_ROOTLESS = '1';

  const isolate = ['unshare', '--net', ...(isRoot ? [] : ['--map-root-user'])];
  const dieWithParent = ['setpriv', '--pdeathsig', 'TERM'];
  const withLoopback = ['sh', '-c', 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec "$@"', 'sh'];
  run([...isolate, ...dieWithParent, ...withLoopback, process.execPath, ...nodeArguments], { env });
}

// Runs vitest, with this script's arguments, in a network namespace that has no route out.
import { isRoot, prepare, run } from './machine/prepare.js';

prepare({
  curl: 'curl',
  'docker-registry': 'docker-registry',
  git: 'git',
  nginx: 'nginx-light',
  setpriv: 'util-linux',
  skopeo: 'skopeo',
});

// This is the last moment at which anything can be downloaded.
const { tsImport } = await import('tsx/esm/api');
const { installUpstreamPrograms } = await tsImport('../test/support/upstream.ts', import.meta.url);
installUpstreamPrograms();

const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(https?|all)_proxy$/i.test(name)));
if (!isRoot) env.CORACLE_TEST_ROOTLESS = '1';

const isolate = ['unshare', '--net', ...(isRoot ? [] : ['--map-root-user'])];
const dieWithParent = ['setpriv', '--pdeathsig', 'TERM'];
const withLoopback = ['sh', '-c', 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec "$@"', 'sh'];
const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)];
run([...isolate, ...dieWithParent, ...withLoopback, ...vitest], { env });

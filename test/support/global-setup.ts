import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** End-to-end tests make bridges and firewall rules, and run the built bundles. */
export default function setup(): void {
  if (/^\S+\t00000000\t/m.test(readFileSync('/proc/net/route', 'utf8'))) {
    throw new Error('End-to-end tests run only in a network namespace with no route out. Use: npm test -- FILE');
  }
  rmSync('.cache/test-images', { recursive: true, force: true });
  const build = "import { buildIfStale } from './scripts/machine/prepare.js'; buildIfStale();";
  execFileSync(process.execPath, ['--input-type=module', '--eval', build], { stdio: 'inherit' });
  // On a busy machine a healthy etcd can miss the usual deadline. A test that silences etcd asks for `usualEtcdTimeout`.
  process.env.CORACLE_ETCD_TIMEOUT = '20s';
  // vitest forks a worker for each file, and has no setting for the program that it runs.
  process.env.CORACLE_TEST_NODE = process.execPath;
  process.execPath = join(import.meta.dirname, 'node-in-own-network');
}

// `startCluster()`, beside what a test of a Go operator starts: upstream's etcd and API server alone.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { startUpstream } from '../test/support/upstream.ts';
import type { Figures } from './report.ts';

const ROW = 'A cluster for a test, until it is usable (s)';

/** A fresh process with the built library, as a test file has. Loading the library and a first request count. */
const TEST_FILE = `
  const began = performance.now();
  const { startCluster } = await import('coracle/testing');
  const cluster = await startCluster();
  await cluster.client.request('GET', '/api/v1/namespaces/default');
  console.log(performance.now() - began);
  await cluster.stop();`;

async function timeCoracle(): Promise<number> {
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', TEST_FILE]);
  return Number(stdout) / 1000;
}

async function timeUpstream(): Promise<number> {
  const began = performance.now();
  const upstream = await startUpstream({ controllerManager: false, scheduler: false });
  const seconds = (performance.now() - began) / 1000;
  await upstream.stop();
  return seconds;
}

export async function measureStart(withUpstream: boolean): Promise<Record<string, Figures>> {
  const own = { Coracle: { [ROW]: await timeCoracle() } };
  return withUpstream ? { ...own, Upstream: { [ROW]: await timeUpstream() } } : own;
}

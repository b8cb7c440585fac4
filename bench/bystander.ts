// The second client of the hostile benchmark, in a process of its own. It reads one object over and over until it is
// told to stop, and reports its longest wait.
import { setTimeout as sleep } from 'node:timers/promises';
import { Driver } from './driver.ts';
import { mainThreadMs } from './processes.ts';

export interface LongestWait {
  waitMs: number;
  /** The most CPU time that the server's main thread used during one wait. A busy machine hardly changes it. */
  busyMs: number;
}

const [kubeconfig = '', serverPid] = process.argv.slice(2);
const driver = await Driver.connect(kubeconfig);
const read = () => driver.get('/api/v1/namespaces/default');

let isStopped = false;
process.once('message', () => {
  isStopped = true;
});
process.once('disconnect', () => process.exit());

await read();
process.send?.('ready');
const longest: LongestWait = { waitMs: 0, busyMs: 0 };
while (!isStopped) {
  const [began, busyBefore] = [performance.now(), mainThreadMs(Number(serverPid))];
  // The pause counts as waiting, so that no stall can begin unseen.
  await sleep(2);
  await read();
  longest.waitMs = Math.max(longest.waitMs, performance.now() - began);
  longest.busyMs = Math.max(longest.busyMs, mainThreadMs(Number(serverPid)) - busyBefore);
}
process.send?.(longest);

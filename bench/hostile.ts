// Sends the worst requests known, each to a fresh API server, and measures what they cost everyone else.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@coracle/api';
import { until } from '../test/support/waiting.ts';
import type { LongestWait } from './bystander.ts';
import { encoded } from './driver.ts';
import type { HostileCase } from './hostile-case.ts';
import { connectAsUser } from './objects.ts';
import { megabytes, peakMegabytes, resetPeakMemory } from './processes.ts';
import { format, median, tableRow } from './report.ts';
import { startCoracle } from './systems.ts';

const allowed = { waitMs: 250, growthMb: 300 };
/** What a write sets off, such as its watch events, comes after its answer. */
const aftermathMs = 500;

interface Cost extends LongestWait {
  growthMb: number;
  bytes: number;
}

/** Prints a row for each case whose file and name match `only`, and resolves to whether all kept within the limits. */
export async function reportHostile(runs: number, only: RegExp): Promise<boolean> {
  const cases = (await loadCases()).filter(({ file, name }) => only.test(`${file}: ${name}`));
  if (cases.length === 0) throw new Error(`no hostile case matches ${only}`);
  const header = ['Request', 'Size (KB)', 'Answer', 'Longest wait (ms)', 'CPU in one wait (ms)', 'More memory (MB)'];
  console.log(`\nMedians of ${runs}\n\n${tableRow(header)}\n${tableRow(header.map(() => '---'))}`);
  const failures: string[] = [];
  for (const hostile of cases) {
    try {
      const costs: Cost[] = [];
      while (costs.length < runs) costs.push(await measure(hostile));
      const middle = (figure: keyof Cost) => Math.ceil(median(costs.map((cost) => cost[figure])) ?? 0);
      const [waitMs, growthMb] = [middle('waitMs'), middle('growthMb')];
      const figures = [Math.ceil(middle('bytes') / 1024), hostile.expected.status, waitMs, middle('busyMs'), growthMb];
      console.log(tableRow([hostile.name, ...figures.map(format)]));
      if (waitMs > allowed.waitMs) failures.push(`${hostile.name}: a wait of over ${allowed.waitMs} ms`);
      if (growthMb > allowed.growthMb) failures.push(`${hostile.name}: over ${allowed.growthMb} MB more memory`);
    } catch (error) {
      failures.push(`${hostile.name}: ${messageOf(error).slice(0, 500)}`);
    }
  }
  for (const failure of failures) console.error(`FAILED ${failure}`);
  return failures.length === 0;
}

async function loadCases(): Promise<(HostileCase & { file: string })[]> {
  const folder = new URL('hostile/', import.meta.url);
  const load = async (file: string) => {
    const { cases }: { cases: HostileCase[] } = await import(new URL(file, folder).href);
    return cases.map((each) => ({ ...each, file }));
  };
  return (await Promise.all(readdirSync(folder).sort().map(load))).flat();
}

async function measure({ setUp, request, expected }: HostileCase): Promise<Cost> {
  const requests = [request()].flat().map(encoded);
  const system = await startCoracle('--nodes=0');
  let stopBystander: (() => Promise<LongestWait>) | undefined;
  try {
    const user = await connectAsUser(system.kubeconfig);
    await until(() => user.get('/api/v1/namespaces/default/serviceaccounts/default'));
    const { pid } = await until(async () =>
      (await system.processes()).find(({ name }) => name.startsWith('apiserver')),
    );
    stopBystander = await startBystander(system.kubeconfig, pid);
    resetPeakMemory(pid);
    const before = megabytes([pid]);

    await setUp?.(user);
    for (const { status, text } of await Promise.all(requests.map((each) => user.sendRaw(each)))) {
      if (status !== expected.status || expected.message?.test(text) === false)
        throw new Error(`the answer was ${status}: ${text}`);
    }
    await sleep(aftermathMs);

    const growthMb = peakMegabytes(pid) - before;
    const bytes = Math.max(...requests.map(({ path, body }) => path.length + (body?.length ?? 0)));
    await user.close();
    return { ...(await stopBystander()), growthMb, bytes };
  } catch (error) {
    // Otherwise it would complain that the server has gone, and hide the cause.
    await Promise.allSettled([stopBystander?.()]);
    throw error;
  } finally {
    await system.stop();
  }
}

async function startBystander(kubeconfig: string, serverPid: number): Promise<() => Promise<LongestWait>> {
  const child = fork(new URL('bystander.ts', import.meta.url), [kubeconfig, String(serverPid)]);
  const ended = once(child, 'exit').then(() => undefined);
  async function nextMessage() {
    const message = await Promise.race([once(child, 'message'), ended]);
    if (!message) throw new Error('a request of the second client failed');
    return message[0];
  }
  await nextMessage();
  return async () => {
    if (child.connected) child.send('stop');
    const longest: LongestWait = await nextMessage();
    child.disconnect();
    return longest;
  };
}

// `coracle ui` in Chromium, with 2,000 Deployments and their Services in one namespace, on simulated nodes.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment } from '@coracle/api';
import type { Page } from 'puppeteer-core';
import { launchBrowser, startUi } from '../test/support/browser.ts';
import { until } from '../test/support/waiting.ts';
import { Driver, inParallel } from './driver.ts';
import { createNamespace, deployment } from './objects.ts';
import { cpuSeconds, megabytes, secondsFor } from './processes.ts';
import { type Figures, median } from './report.ts';
import { startCoracle } from './systems.ts';

const WORKLOADS = 2000;
const DEPLOYMENTS = '/apis/apps/v1/namespaces/crowd/deployments';
const PATIENCE_MS = 900_000;

export async function measurePage(): Promise<Figures> {
  const system = await startCoracle('--nodes=0', '--simulated-nodes=25');
  try {
    const driver = await Driver.connect(system.kubeconfig);
    await populate(driver);
    await using ui = await startUi(system.coracle);
    const browser = await launchBrowser('chromium');
    await using _closing = { [Symbol.asyncDispose]: () => browser.close() };
    const page = await browser.newPage();
    const sees = (selector: string, text: string) =>
      page.waitForFunction(`document.querySelector('${selector}')?.textContent.includes('${text}')`, {
        polling: 'mutation',
        timeout: PATIENCE_MS,
      });
    const load = () => page.goto(`${ui.url}&namespace=crowd`).then(() => sees('.filters', 'All 4,000'));
    const figures: Figures = {
      'First load, until 4,000 rows are listed (s)': await secondsFor(load),
      'A reload (s)': await secondsFor(load),
      ...(await scroll(page)),
      'A key in the search field, until drawn (ms)': await search(page),
      'A click, until the journey is drawn (ms)':
        1000 * (await secondsFor(() => page.click('.row').then(() => sees('.steps', 'traffic')))),
    };
    const delays = [];
    for (let stuck = 1; stuck <= 5; stuck++) {
      const { spec, ...rest } = deployment(`paused-${stuck}`, 1);
      await driver.create(DEPLOYMENTS, { ...rest, spec: { ...spec, paused: true } });
      delays.push(await secondsFor(() => sees('.filters', `stuck ${stuck}`)));
    }
    figures['A new stuck workload, until listed (s)'] = median(delays) ?? 0;
    figures['CPU of coracle ui while nothing changes (% of a core)'] = await cpuShare(ui.pid);
    figures['The map, until drawn (s)'] = await secondsFor(() =>
      page.keyboard.press('m').then(() => sees('.lane', 'paused')),
    );
    figures['Memory of coracle ui (MB)'] = megabytes([ui.pid]);
    await driver.close();
    return figures;
  } finally {
    await system.stop();
  }
}

async function populate(driver: Driver): Promise<void> {
  const services = `${await createNamespace(driver, 'crowd')}/services`;
  await inParallel(WORKLOADS, async (index) => {
    const name = `app-${index}`;
    await driver.create(DEPLOYMENTS, deployment(name, 1));
    await driver.create(services, { metadata: { name }, spec: { selector: { app: name }, ports: [{ port: 80 }] } });
  });
  const isAvailable = ({ status }: Deployment) => status.availableReplicas === 1;
  await until(
    async () => (await driver.get<{ items: Deployment[] }>(DEPLOYMENTS)).items.every(isAvailable),
    PATIENCE_MS,
  );
}

/** Three rows further in each of 300 frames. */
async function scroll(page: Page): Promise<Figures> {
  const frames = await page.evaluate<[], () => number[]>(`(async () => {
    const [rows, frames] = [document.getElementById('rows'), []];
    for (let last = await new Promise(requestAnimationFrame); frames.length < 300; ) {
      rows.scrollTop += 162;
      const now = await new Promise(requestAnimationFrame);
      frames.push(now - last);
      last = now;
    }
    return frames.sort((a, b) => a - b);
  })()`);
  return {
    'A frame while scrolling, median (ms)': frames[150] ?? 0,
    'A frame while scrolling, p95 (ms)': frames[285] ?? 0,
  };
}

async function search(page: Page): Promise<number> {
  const delays = await page.evaluate<[], () => number[]>(`(async () => {
    const [field, delays] = [document.getElementById('search'), []];
    for (const text of ['a', 'ap', 'app', 'app-', 'app-1', 'app-19', 'app-1', 'app-', '']) {
      const began = performance.now();
      field.value = text;
      field.dispatchEvent(new Event('input'));
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      delays.push(performance.now() - began);
    }
    return delays;
  })()`);
  return median(delays) ?? 0;
}

/** In percent of one core. */
async function cpuShare(pid: number, seconds = 20): Promise<number> {
  const before = cpuSeconds([pid]);
  await sleep(seconds * 1000);
  return ((cpuSeconds([pid]) - before) / seconds) * 100;
}

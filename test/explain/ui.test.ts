import { once } from 'node:events';
import { type RequestOptions, request } from 'node:http';
import { createInterface } from 'node:readline';
import { Pods } from '@coracle/api';
import { chromium } from 'playwright-core';
import { clusterTest, type TestCluster } from '../support/index.ts';
import { kill, upstreamProgram } from '../support/upstream.ts';
import { example } from './explain.fixture.ts';

const test = clusterTest({ simulatedNodes: 2 }, ['chromium']);

async function startUi(cluster: TestCluster) {
  const child = cluster.coracle.start('ui --json');
  const [line] = await once(createInterface(child.stdout), 'line');
  return { url: new URL(JSON.parse(line).url), [Symbol.asyncDispose]: () => kill(child) };
}

test("the page is live, loads nothing from outside, and shows users' text as text", async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  await using ui = await startUi(cluster);
  await using browser = await chromium.launch({ executablePath: upstreamProgram('chromium') });
  const page = await browser.newPage({ colorScheme: 'light' });
  const origins = new Set<string>();
  const complaints: string[] = [];
  page.on('request', (each) => origins.add(new URL(each.url()).origin));
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.goto(ui.url.href);
  await page.getByText('None yet').waitFor();

  await cluster.coracle(['apply', '-n', namespace, '-f', example('hello')]);
  await page.locator('tr', { hasText: 'deployment/hello' }).getByLabel('traffic: passed').waitFor();
  await page.locator('article', { hasText: 'simulated-1' }).locator('.pod.passed').waitFor();
  await page.locator('.waterfall tr', { hasText: 'bound to simulated-2' }).locator('rect').waitFor();

  const markup = '<img src=x onerror=alert(1)>';
  const spec = {
    schedulerName: 'default-scheduler',
    containers: [{ name: 'main', image: 'x' }],
    volumes: [{ name: 'v', persistentVolumeClaim: { claimName: markup } }],
  };
  await client.create(Pods, { metadata: { namespace, name: 'odd' }, spec });
  await page.getByRole('link', { name: 'pod/odd' }).click();
  await page.locator('.finding', { hasText: `persistentvolumeclaim "${markup}" not found` }).waitFor();
  expect(await page.locator('img').count()).toBe(0);

  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  expect([[...origins], complaints]).toEqual([[ui.url.origin], []]);
});

test('it answers only reads that have its token, host and origin', async ({ cluster, expect }) => {
  await using ui = await startUi(cluster);
  async function statusOf(options: RequestOptions): Promise<number> {
    const [response] = await once(request(ui.url, { agent: false, ...options }).end(), 'response');
    return response.resume().statusCode;
  }
  expect(ui.url.hostname).toBe('127.0.0.1');
  expect(await statusOf({})).toBe(200);
  expect(await statusOf({ path: '/content' })).toBe(401);
  expect(await statusOf({ path: `/?token=${'x'.repeat(32)}` })).toBe(401);
  expect(await statusOf({ headers: { host: `example.com:${ui.url.port}` } })).toBe(403);
  expect(await statusOf({ headers: { origin: 'http://example.com' } })).toBe(403);
  expect(await statusOf({ method: 'POST' })).toBe(405);
});

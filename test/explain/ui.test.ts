import { once } from 'node:events';
import { type RequestOptions, request } from 'node:http';
import { Deployments, IngressClasses, Ingresses, Pods, RoleBindings, Secrets, Services } from '@coracle/api';
import { afterAll, expect } from 'vitest';
import { startUi } from '../support/browser.ts';
import { clusterTest, eventually, requireOrSkip, suspend } from '../support/index.ts';
import { example } from './explain.fixture.ts';
import { deployment, pausedDeployment, row, visit } from './ui.fixture.ts';

let shared: ReturnType<typeof startUi> | undefined;
afterAll(async () => (await shared)?.[Symbol.asyncDispose]());

const test = clusterTest({ nodes: 1, images: [] }, ['chromium']).extend<{ url: URL }>({
  async url({ cluster }, use) {
    shared ??= startUi(cluster.coracle);
    await use((await shared).url);
  },
});

test('a new cluster has nothing to show, and nothing stuck', async ({ url }) => {
  await using tab = await visit(url);
  await tab.sees('.blank', 'No workloads yet');
});

test.for(['chromium', 'firefox-esr'] as const)(
  'in %s, it leads from what is stuck to its fix, and shows the fix working',
  async (browser, { url, client, namespace, kubectl, skip }) => {
    requireOrSkip({ skip }, browser);
    await using tab = await visit(url, { namespace }, browser);
    const { page, sees, click } = tab;
    await sees('.blank', `No workloads in ${namespace}`);
    await client.create(Deployments, deployment(namespace, 'idle'));
    await client.create(Deployments, pausedDeployment(namespace, 'web'));
    await sees(row('deployment/web'), 'Paused');
    await eventually(async () => expect(await tab.rows()).toEqual(['deployment/web', 'deployment/idle']));

    await page.keyboard.press('ArrowDown');
    await sees('.detail h2', `deployment/web in ${namespace}`);
    const fix = `kubectl -n ${namespace} rollout resume deployment/web`;
    await sees('.command code', fix);
    await click('.command button');
    await sees('.command button', 'Copied');
    await page.focus('#search');
    await page.keyboard.down('Control');
    await page.keyboard.press('v');
    await page.keyboard.up('Control');
    await eventually(async () => expect(await tab.query()).toMatchObject({ q: fix }));
    await page.keyboard.press('Escape');

    await page.$eval('.command code', (code) => getSelection().selectAllChildren(code));
    await kubectl(fix.split(' ').slice(1));
    await sees(row('deployment/web'), 'Healthy');
    await sees('.held', 'waits while its text is selected');
    expect(await page.evaluate(() => getSelection().toString())).toBe(fix);
    await page.evaluate(() => getSelection().removeAllRanges());
    await sees('.finding', 'deployment/web is healthy');

    await page.keyboard.press('3');
    await sees('.changes', /spec\.paused: true/);
    await click('.changes li:nth-last-child(2) a');
    await sees('.fall', 'bound to node-1');
    await page.keyboard.press('m');
    await sees('.lane', '1 pod');
    await page.keyboard.press('n');
    await sees('.card', /node-1.*Ready/);
  },
);

test('a long list is searched and filtered in the URL, and keeps the place and the focus of its reader', async ({
  url,
  client,
  namespace,
}) => {
  const names = Array.from({ length: 210 }, (_, index) => `app-${index}`);
  const idle = (name: string) => ({
    metadata: { namespace, name },
    spec: { type: 'ExternalName', externalName: 'example.com' },
  });
  await Promise.all(names.map((name) => client.create(Services, idle(name))));
  await client.create(Deployments, pausedDeployment(namespace, 'zebra'));
  await using tab = await visit(url, { namespace });
  const { page, sees, click } = tab;
  await sees('.filters', /All 211.*stuck 1/);
  expect((await tab.rows())[0]).toBe('deployment/zebra');
  expect((await tab.rows()).length).toBeLessThan(50);

  await page.focus('#rows');
  await page.keyboard.press('End');
  await sees('.detail h2', 'service/app-209');
  await page.keyboard.press('PageUp');
  await sees('.detail h2', /service\/app-19\d/);
  const place = () =>
    page.$eval('[aria-selected=true]', (chosen) => [
      chosen.dataset.subject,
      chosen.getBoundingClientRect().top,
      document.activeElement.id,
    ]);
  const before = await place();
  await client.create(Deployments, pausedDeployment(namespace, 'aardvark'));
  await sees('.filters', 'stuck 2');
  await eventually(async () => expect(await place()).toEqual(before));

  await page.keyboard.type('/app-20');
  await sees('.filters', 'All 11');
  await eventually(async () => expect(await tab.query()).toMatchObject({ q: 'app-20', subject: before[0] }));
  await page.reload();
  await sees('.filters', 'All 11');
  await click('.filters a:nth-child(2)');
  await sees('.blank', 'Nothing matches');
  await page.goBack();
  await sees(row('service/app-20'), 'app-20');
  await client.deleteCollection(Services, { namespace });
});

test('refused requests and stuck deletions are listed and explained', async ({ url, namespace, kubectl }) => {
  for (const name of ['validation', 'storage-conflict', 'controllers-finalizer'])
    await kubectl.attempt(['apply', '-f', example(`broken/${name}`)]);
  await kubectl('delete configmap/undead --wait=false');
  await using tab = await visit(url, { namespace, state: 'stuck' });
  await tab.sees(row('pod/bad-port'), 'Invalid');
  await tab.sees(row('configmap/stale'), 'Conflict');
  await tab.sees(row('configmap/undead'), 'Finalizer');
  await tab.click(row('pod/bad-port'));
  await tab.sees('.finding', /Stuck at validation.*must be between 1 and 65535/);
});

test('logs are live and coloured, say where a line is cut, and stay text', async ({ url, client, namespace }) => {
  const markup = '<img src=x onerror=alert(1)>';
  const script = `printf '%05000d\\n\\033[31mred\\033[0m ${markup}\\n' 0; i=0; while sleep 0.2; do echo tick $((i+=1)); done`;
  await client.create(Deployments, deployment(namespace, 'chatty', { replicas: 1 }, { command: ['sh', '-c', script] }));
  await using tab = await visit(url, { subject: 'deployment/chatty', in: namespace, tab: 'logs' });
  const { page, sees, texts, click } = tab;
  await sees('.log', `red ${markup}`);
  expect(await texts('.log .ansi-red')).toEqual(['red']);
  expect(await texts('.log mark')).toEqual(['… 1,000 more characters']);
  expect(await page.$('img')).toBeNull();

  await click('.controls label:last-child');
  await page.$eval('.log:not(.wraps)', (log) => log.scrollTo({ left: 300 }));
  const { length } = await texts('.log > div');
  await sees('.log', `tick ${length + 2}`);
  expect(await page.$eval('.log', (log) => [log.scrollLeft, document.activeElement.type])).toEqual([300, 'checkbox']);
  await client.deleteCollection(Deployments, { namespace });
  await sees('.log-state', 'The pod is gone');
});

test('the map marks the link that is broken, until it is mended', async ({ url, client, namespace }) => {
  const path = (name: string) => ({
    path: `/${name}`,
    pathType: 'Prefix',
    backend: { service: { name, port: { number: 80 } } },
  });
  const service = (name: string, app: string, targetPort = 8080) => ({
    metadata: { namespace, name },
    spec: { selector: { app }, ports: [{ port: 80, targetPort }] },
  });
  await client.create(
    Deployments,
    deployment(namespace, 'web', { replicas: 1 }, { envFrom: [{ secretRef: { name: 'db' } }] }),
  );
  await client.create(IngressClasses, { metadata: { name: 'other' }, spec: { controller: 'example.com/other' } });
  await client.create(Services, service('web', 'web'));
  await client.create(Services, service('typo', 'wbe'));
  await client.create(Ingresses, {
    metadata: { namespace, name: 'shop' },
    spec: { ingressClassName: 'other', rules: [{ http: { paths: [path('web'), path('gone')] } }] },
  });
  await using tab = await visit(url, { namespace, view: 'map' });
  const broken = () => tab.page.$$eval('.links .broken', (links) => links.map((link) => link.dataset.link).sort());
  const lasting = ['ingress/shop to gone service/gone', 'service/typo nothing behind service/typo'];
  await tab.sees('.fault', 'secret "db" not found');
  await eventually(async () => expect(await broken()).toEqual([...lasting, 'pods of deployment/web secret/db'].sort()));

  await client.create(Secrets, { metadata: { namespace, name: 'db' }, stringData: { password: 'hunter2' } });
  await client.create(Services, service('deaf', 'web', 81));
  await eventually(async () => expect(await broken()).toEqual([...lasting, 'service/deaf deployment/web'].sort()));
  await tab.click('a.box[href*="secret/db"]');
  await tab.sees('.detail h2', 'secret/db');
  expect(await tab.page.content()).not.toMatch(/hunter2|aHVudGVyMg/);
});

test('on a phone in the dark, a stuck row with a long name still says so', async ({ url, client, namespace }) => {
  const name = 'long-'.repeat(40).concat('name');
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: '<b>bold</b>' } }];
  await client.create(Pods, {
    metadata: { namespace, name },
    spec: { containers: [{ name: 'main', image: 'x' }], volumes },
  });
  await using tab = await visit(url, { namespace });
  const { page, sees, click } = tab;
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value: 'dark' }]);
  expect(await background()).not.toBe(light);

  await page.setViewport({ width: 360, height: 640 });
  await sees('.row.stuck', '<b>bold</b>');
  const isInView = async (selector: string) => (await page.$(selector)).isIntersectingViewport({ threshold: 1 });
  expect([await isInView('.row .mark.stuck'), await isInView('.row .verdict b')]).toEqual([true, true]);
  await click('.row');
  await sees('.finding', '<b>bold</b>');
  expect([await isInView('.detail h2'), await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([
    true,
    360,
  ]);
  await click('.detail header button');
  await page.waitForSelector('#rows:focus');
});

test('it shows what its user may read, for as long as they may', async ({ cluster, client, namespace, kubectl }) => {
  await client.create(Deployments, deployment(namespace, 'early'));
  await kubectl('create rolebinding reader --clusterrole=view --user=reader');
  await using ui = await startUi(cluster.coracle, '--kubeconfig', (await cluster.user('reader')).kubeconfig);
  await using tab = await visit(ui.url);
  const { page, sees } = tab;
  await sees('.blank', 'You may not list workloads in the namespace default');
  await page.locator('input.namespace').fill(namespace);
  await page.keyboard.press('Enter');
  await sees(row('deployment/early'), 'Healthy');

  await page.evaluate(() => {
    const watch = () =>
      Object.assign(window, { hasLeaked: window.hasLeaked || document.body.textContent.includes('too-late') });
    new MutationObserver(watch).observe(document.body, { subtree: true, childList: true, characterData: true });
  });
  await client.delete(RoleBindings, { namespace, name: 'reader' });
  await client.create(Deployments, deployment(namespace, 'too-late'));
  await sees('.blank', `You may not list workloads in the namespace ${namespace}`);
  expect([await tab.rows(), await page.evaluate(() => window.hasLeaked)]).toEqual([[], false]);

  await client.delete(Deployments, { namespace, name: 'early' });
  await kubectl('create rolebinding reader --clusterrole=view --user=reader');
  await eventually(async () => expect(await tab.rows()).toEqual(['deployment/too-late']));
});

test('whoever may list but not watch is kept up to date, and the page is refused nothing', async ({
  cluster,
  client,
  namespace,
  kubectl,
}) => {
  await kubectl('create role lister --verb=list --resource=deployments');
  await kubectl('create rolebinding lister --role=lister --user=lister');
  const lister = await cluster.user('lister');
  await using ui = await startUi(cluster.coracle, '-n', namespace, '--kubeconfig', lister.kubeconfig);
  await using tab = await visit(ui.url);
  await tab.sees('.unseen', /pods, .*you may not list them/);
  await client.create(Deployments, deployment(namespace, 'web'));
  await tab.sees(row('deployment/web'), 'Healthy');
  expect(await lister.client.request('GET', `/apis/coracle.dev/v1/namespaces/${namespace}/refusals`)).toMatchObject({
    items: [],
  });
});

test('with -n it shows no other namespace, names a mistyped one, and says when it has stopped', async ({ cluster }) => {
  const ui = await startUi(cluster.coracle, '-n', 'defualt');
  await using _ = ui;
  await using tab = await visit(ui.url, { namespace: 'default', subject: 'service/kubernetes', in: 'default' });
  await tab.sees('.browse', 'There is no namespace defualt. Did you mean default?');
  await tab.sees('.detail', 'shows no other namespace');
  await ui[Symbol.asyncDispose]();
  await tab.sees('.notice', 'coracle ui has stopped');
});

test('it answers only reads that have its token, host and origin', async ({ url }) => {
  async function answerTo(options: RequestOptions) {
    const [response] = await once(request(url, { agent: false, ...options }).end(), 'response');
    return response.resume();
  }
  const statusOf = async (options: RequestOptions) => (await answerTo(options)).statusCode;
  expect(url.hostname).toBe('127.0.0.1');
  expect((await answerTo({})).headers['content-security-policy']).toMatch(
    /^default-src 'none'; script-src 'sha256-[^ ]+';/,
  );
  expect(await statusOf({ path: '/events' })).toBe(401);
  expect(await statusOf({ path: '//' })).toBe(401);
  expect(await statusOf({ path: `/?token=${'x'.repeat(32)}` })).toBe(401);
  expect(await statusOf({ headers: { host: `example.com:${url.port}` } })).toBe(403);
  expect(await statusOf({ headers: { origin: 'http://example.com' } })).toBe(403);
  expect(await statusOf({ method: 'POST' })).toBe(405);
});

test('it says when the API server hangs, loads meanwhile, and is live again after restarts', async ({
  url,
  cluster,
  client,
  namespace,
}) => {
  await client.create(Deployments, deployment(namespace, 'before'));
  await using tab = await visit(url, { namespace });
  await tab.sees(row('deployment/before'), 'Healthy');
  await suspend(cluster.pid('apiserver'));
  await tab.sees('.notice', /Not live since.*has not answered/);
  expect(await tab.page.$('main.stale .row')).not.toBeNull();
  await tab.page.reload();
  await tab.sees('.notice', 'has not answered');

  await cluster.kill('apiserver');
  await cluster.kill('apiserver');
  await tab.sees(row('deployment/before'), 'Healthy');
  // Before the next bookmark, which is a minute away, could have cleared the informers' errors.
  await eventually(async () => expect(await tab.texts('.pulse b, .notice')).toEqual(['Live']), 30_000);
  await client.create(Deployments, deployment(namespace, 'after'));
  await tab.sees(row('deployment/after'), 'Healthy');
});

import type { Browser } from 'puppeteer-core';
import { afterAll, expect } from 'vitest';
import { type BrowserName, launchBrowser } from '../support/browser.ts';
import { eventually } from '../support/index.ts';

const browsers = new Map<BrowserName, Promise<Browser>>();
afterAll(() => Promise.all([...browsers.values()].map(async (browser) => (await browser).close())));

/** The page in a window of its own. Closing it checks that it has logged no error and asked no other origin. */
export async function visit(url: URL, query: Record<string, string> = {}, name: BrowserName = 'chromium') {
  if (!browsers.has(name)) browsers.set(name, launchBrowser(name));
  const context = await (await browsers.get(name)).createBrowserContext();
  const page = await context.newPage();
  page.setDefaultTimeout(120_000);
  const complaints: string[] = [];
  page.on('request', (request) => {
    if (!request.url().startsWith(`${url.origin}/`) && !request.url().startsWith('data:'))
      complaints.push(request.url());
  });
  page.on('console', (message) => message.text().includes('net::ERR_') || complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(String(error)));
  await page.goto(`${url}&${new URLSearchParams(query)}`);

  const texts = (selector: string) => page.$$eval(selector, (all) => all.map((each) => each.textContent));
  return {
    page,
    context,
    texts,
    /** Waits until an element has this text. */
    sees: (selector: string, wanted: string | RegExp) =>
      eventually(async () => expect((await texts(selector)).join('\n')).toMatch(wanted)),
    rows: () => page.$$eval('.row', (rows) => rows.map((row) => row.dataset.subject)),
    /** A live page can move the element from under the pointer, so this clicks until it has hit it. */
    click: (selector: string) =>
      eventually(async () => {
        await page.$eval(selector, (element) => {
          window.wasHit = false;
          element.addEventListener('click', () => Object.assign(window, { wasHit: true }), { once: true });
        });
        await page.click(selector);
        expect(await page.evaluate(() => window.wasHit), selector).toBe(true);
      }),
    query: () => page.evaluate(() => Object.fromEntries(new URLSearchParams(location.search))),
    async [Symbol.asyncDispose]() {
      await context.close();
      expect(complaints).toEqual([]);
    },
  };
}

export const row = (subject: string): string => `.row[data-subject="${subject}"]`;

export function deployment(namespace: string, name: string, spec: object = {}, container: object = {}) {
  const labels = { app: name };
  const containers = [
    { name: 'main', image: 'localhost/coracle/hello:1', resources: { limits: { memory: '32Mi' } }, ...container },
  ];
  const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 0, containers } };
  return {
    metadata: { namespace, name, labels },
    spec: { replicas: 0, selector: { matchLabels: labels }, template, ...spec },
  };
}

/** It is stuck at once, and needs no pod for that. */
export const pausedDeployment = (namespace: string, name: string) =>
  deployment(namespace, name, { replicas: 1, paused: true });

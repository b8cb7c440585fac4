import type { ServerResponse } from 'node:http';
import type { Stats } from '../stats/index.ts';
import type { StatsSources } from '../stats/sources.ts';
import { HttpError } from './containers.ts';

const EXPOSITION = 'text/plain; version=0.0.4; charset=utf-8';

const PAGES = new Map<string, (stats: Stats, query: URLSearchParams) => Promise<string>>([
  ['/metrics', (stats) => stats.agent()],
  ['/metrics/cadvisor', (stats) => stats.cadvisor()],
  ['/metrics/probes', (stats) => stats.probes()],
  ['/metrics/resource', (stats) => stats.resource()],
  [
    '/stats/summary',
    async (stats, query) => JSON.stringify(await stats.summary(query.get('only_cpu_and_memory') === 'true')),
  ],
]);

/** Serves what is under `/metrics` and `/stats`. */
export function createMetricsRoute(sources: StatsSources) {
  let loading: Promise<Stats> | undefined;
  return async ({ path, query }: { path: string; query: URLSearchParams }, response: ServerResponse) => {
    const page = PAGES.get(path.replace(/\/$/, ''));
    if (!page) throw new HttpError(404, `the node's usage is at ${[...PAGES.keys()].join(', ')}`);
    loading ??= import('../stats/index.ts').then(({ createStats }) => createStats(sources));
    const text = await page(await loading, query);
    response.writeHead(200, { 'content-type': path.startsWith('/stats') ? 'application/json' : EXPOSITION }).end(text);
  };
}

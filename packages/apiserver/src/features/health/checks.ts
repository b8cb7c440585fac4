import type { Extension } from '../../core/request/interfaces.ts';
import type { ApiRequest, Reply } from '../../core/request/request.ts';

/** Each check passes by returning true. */
export type Checks = Readonly<Record<string, () => boolean | Promise<boolean>>>;

const TEXT = 'text/plain; charset=utf-8';
const ALIVE: Checks = { ping: () => true };

/**
 * Serves `/livez`, `/readyz` and `/healthz`, with `?verbose`, `?exclude=CHECK` and `/readyz/CHECK`. Liveness leaves
 * etcd out: restarting this server would not bring it back. Only `/healthz` has the checks in `companions`.
 */
export function createHealth(readiness: Checks, companions: Checks = {}): Extension {
  const probes: Record<string, Checks> = { livez: {}, readyz: readiness, healthz: { ...readiness, ...companions } };
  return {
    handle(request) {
      const [, probe, only] = /^\/(livez|readyz|healthz)(?:\/([\w-]+))?\/?$/.exec(request.attributes.path) ?? [];
      if (!probe) return undefined;
      const excluded = request.query.getAll('exclude');
      const checks = Object.entries({ ...ALIVE, ...probes[probe] }).filter(([name]) =>
        only ? name === only : !excluded.includes(name),
      );
      return only && checks.length === 0 ? undefined : report(request, probe, Object.fromEntries(checks));
    },
  };
}

async function report({ query }: ApiRequest, probe: string, checks: Checks): Promise<Reply> {
  const results = await Promise.all(
    Object.entries(checks).map(async ([name, check]) => ({ name, isOk: await check() })),
  );
  const isOk = results.every((result) => result.isOk);
  if (isOk && !query.has('verbose')) return { body: 'ok', contentType: TEXT };
  const lines = results.map((result) => (result.isOk ? `[+]${result.name} ok` : `[-]${result.name} failed`));
  const body = `${lines.join('\n')}\n${probe} check ${isOk ? 'passed' : 'failed'}\n`;
  return { status: isOk ? 200 : 500, body, contentType: TEXT };
}

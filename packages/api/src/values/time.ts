/** Most calls ask for the present second. */
let latest = { second: Number.NaN, text: '' };

/** A `Time`: RFC 3339 in whole seconds. */
export function timestamp(milliseconds: number = Date.now()): string {
  const second = Math.floor(milliseconds / 1000);
  if (second !== latest.second) latest = { second, text: `${new Date(milliseconds).toISOString().slice(0, 19)}Z` };
  return latest.text;
}

/** A `MicroTime`: RFC 3339 with six decimals, as Leases and Events need. */
export function microTimestamp(milliseconds: number = Date.now()): string {
  return `${new Date(milliseconds).toISOString().slice(0, 23)}000Z`;
}

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** A duration as Kubernetes' flags spell it (`500ms`, `1h30m`), in milliseconds. */
export function parseDuration(text: string): number {
  let [total, length] = [0, 0];
  for (const [part, amount, unit = ''] of text.matchAll(DURATION_PART)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
    length += part.length;
  }
  if (text === '0' || (length > 0 && length === text.length)) return total;
  throw new Error(`${JSON.stringify(text)} is not a duration such as 500ms, 30s or 1h30m`);
}

// `url('https://example.com/a?b=c')`.
import { declaring } from '../functions/overload.ts';
import { bySize, scan } from '../functions/prices.ts';
import { attempt, Failure, fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { objectType } from '../values/types.ts';
import { Instance, ValueMap } from '../values/values.ts';
import { checkEscapes, hasBadEscape, isUri, readRequestUri, type UrlParts, unescapeUrl } from './url-syntax.ts';

const URL_TYPE = objectType('kubernetes.URL');
const declare = declaring({ URL: URL_TYPE });

class Url extends Instance {
  readonly type = URL_TYPE;
  readonly parts: UrlParts;
  readonly #text: string;

  constructor(text: string) {
    super();
    // It must pass as a request's URI, but is then read as a link, which may have a fragment and may lack a scheme.
    readRequestUri(text);
    const [link = ''] = text.split('#', 1);
    checkEscapes(text.slice(link.length));
    const hasOnlyHost = /^\/\/(?!\/)/.test(link);
    this.parts = hasOnlyHost ? { ...readRequestUri(`x:${link}`), scheme: '' } : readRequestUri(link);
    this.#text = this.parts.scheme + text.slice(this.parts.scheme.length);
  }

  override get identity(): string {
    return this.#text;
  }
}

function readUrl(text: string): Url {
  const url = attempt(() => new Url(text));
  return url instanceof Failure ? fail(`URL parse error during conversion from string: ${url.message}`) : url;
}

/** As it was written, unless that has characters which need escaping. */
function escapedPath({ parts: { path } }: Url): string {
  exert(path.length);
  if (!/[^\w.~!$&'()*+,/:;=@[\]%-]/.test(path)) return path;
  const escaped = (byte: string) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return unescapeUrl(path)
    .toString('latin1')
    .replace(/[^\w.~$&+,/:;=@-]/g, escaped);
}

/** A pair that is malformed is left out. */
function queryOf({ parts: { query } }: Url): ValueMap {
  exert(query.length);
  const pairs = query.split('&').filter((pair) => !pair.includes(';') && !hasBadEscape(pair));
  const values = new Map<string, string[]>();
  for (const [key, value] of new URLSearchParams(`&${pairs.join('&')}`)) {
    if (!values.get(key)?.push(value)) values.set(key, [value]);
  }
  return new ValueMap(values);
}

const PORT = /:(\d*)$/;

export const urls = [
  declare(
    'url(string): URL',
    readUrl,
    bySize(scan, (size) => size),
  ),
  declare('isURL(string): bool', isUri),
  declare('URL.getScheme(): string', ({ parts }: Url) => parts.scheme),
  declare('URL.getHost(): string', ({ parts }: Url) => parts.host),
  declare('URL.getHostname(): string', ({ parts }: Url) => parts.host.replace(PORT, '').replace(/^\[(.*)\]$/s, '$1')),
  declare('URL.getPort(): string', ({ parts }: Url) => PORT.exec(parts.host)?.[1] ?? ''),
  declare('URL.getEscapedPath(): string', escapedPath),
  declare('URL.getQuery(): map<string, list<string>>', queryOf),
];

import type { Environment } from '@marcbachmann/cel-js';
import { isUri } from './uri.ts';

/** An absolute URL or path. It is parsed under a scheme that has no defaults, so that `:443` stays and no `/` is added. */
class Url {
  readonly scheme: string;
  readonly parts: URL;

  constructor(text: string) {
    if (!isUri(text)) throw new Error(`${JSON.stringify(text)} is not a URL`);
    const isPath = text.startsWith('/');
    this.scheme = isPath ? '' : text.slice(0, text.indexOf(':')).trim().toLowerCase();
    this.parts = new URL(isPath ? `none://${text}` : text.replace(/^[^:]*/, 'none'));
  }
}

export function addUrls(library: Environment): void {
  library
    .registerType('URL', Url)
    .registerOperator(
      'URL == URL',
      (left: Url, right: Url) => left.scheme === right.scheme && left.parts.href === right.parts.href,
    )
    .registerFunction('url(string): URL', (text) => new Url(text))
    .registerFunction('isURL(string): bool', isUri)
    .registerFunction('URL.getScheme(): string', ({ scheme }: Url) => scheme)
    .registerFunction('URL.getHost(): string', ({ parts }: Url) => parts.host)
    .registerFunction('URL.getHostname(): string', ({ parts }: Url) => parts.hostname.replace(/^\[|\]$/g, ''))
    .registerFunction('URL.getPort(): string', ({ parts }: Url) => parts.port)
    .registerFunction('URL.getEscapedPath(): string', ({ parts }: Url) => parts.pathname)
    .registerFunction('URL.getQuery(): map<string, list<string>>', ({ parts }: Url) => {
      const query = new Map<string, string[]>();
      for (const [name, value] of parts.searchParams) query.get(name)?.push(value) ?? query.set(name, [value]);
      return query;
    });
}

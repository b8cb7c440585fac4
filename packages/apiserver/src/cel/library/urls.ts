import type { Environment } from '@marcbachmann/cel-js';

/** An absolute URL or path. It is parsed under a scheme that has no defaults, so that `:443` stays and no `/` is added. */
class Url {
  readonly scheme: string;
  readonly parts: URL;

  constructor(text: string) {
    if (!isUrl(text)) throw new Error(`${JSON.stringify(text)} is not a URL`);
    const isPath = text.startsWith('/');
    this.scheme = isPath ? '' : new URL(text).protocol.slice(0, -1);
    this.parts = new URL(isPath ? `none://${text}` : text.replace(/^[^:]*/, 'none'));
  }
}

const isUrl = (text: string) => text.startsWith('/') || URL.canParse(text);

export function addUrls(library: Environment): void {
  library
    .registerType('URL', Url)
    .registerOperator(
      'URL == URL',
      (left: Url, right: Url) => left.scheme === right.scheme && left.parts.href === right.parts.href,
    )
    .registerFunction('url(string): URL', (text) => new Url(text))
    .registerFunction('isURL(string): bool', isUrl)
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

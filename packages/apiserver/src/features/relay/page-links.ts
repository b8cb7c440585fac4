// A page that comes through the proxy links to its own server's paths, which in a browser would name the API server's.
import type { IncomingMessage } from 'node:http';
import { Duplex } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Tokenizer, type TokenizerCallbacks } from 'htmlparser2';

const LINK_ATTRIBUTE = /^(href|src|action|formaction|poster|cite|background|longdesc|usemap|manifest|codebase)$/i;
/** A longer one, such as an image that is written into the page, is left as it is. */
const MAX_LINK_LENGTH = 16 * 1024;

type Rewrite = (link: string) => string;

/** What the body must pass through. This takes out the headers that would then be untrue. */
export function pageFilters(
  { headers, statusCode }: IncomingMessage,
  method: string | undefined,
  rewrite: Rewrite,
): Duplex[] {
  const encoding = headers['content-encoding'];
  if (statusCode === 206 || headers['content-length'] === '0' || (encoding && encoding !== 'gzip')) return [];
  delete headers['content-length'];
  delete headers['content-encoding'];
  if (method === 'HEAD' || statusCode === 204 || statusCode === 304) return [];
  return [
    ...(encoding ? [createGunzip()] : []),
    Duplex.from((page: AsyncIterable<Buffer>) => rewriteLinks(page, rewrite)),
  ];
}

/** Every other byte stays as it is, whatever the page's character set. */
export async function* rewriteLinks(page: AsyncIterable<Buffer>, rewrite: Rewrite): AsyncGenerator<Buffer> {
  const finder = new LinkFinder();
  let sent = 0;
  for await (const chunk of page) {
    let output = '';
    for (const { start, end } of finder.read(chunk.toString('latin1'))) {
      if (start < sent || end - start > MAX_LINK_LENGTH) continue;
      output += finder.slice(sent, start) + rewrite(finder.slice(start, end));
      sent = end;
    }
    const settled = Math.max(finder.settled, sent);
    yield Buffer.from(output + finder.slice(sent, settled), 'latin1');
    sent = settled;
  }
  yield Buffer.from(finder.slice(sent), 'latin1');
}

interface Span {
  start: number;
  end: number;
}

const ignore = () => {};

/** Its offsets count from the start of the page, of which it keeps only the latest part. */
class LinkFinder {
  #text = '';
  #offset = 0;
  #isCustomElement = false;
  #isLink = false;
  #open: Span | undefined;
  readonly #found: Span[] = [];
  readonly #tokenizer = new Tokenizer({ decodeEntities: false }, {
    onopentagname: (start, end) => {
      this.#isCustomElement = this.slice(start, end).includes('-');
    },
    onattribname: (start, end) => {
      this.#isLink = !this.#isCustomElement && LINK_ATTRIBUTE.test(this.slice(start, end));
    },
    onattribdata: (start, end) => {
      if (this.#isLink) this.#open = { start: this.#open?.start ?? start, end };
    },
    onattribend: () => {
      if (this.#open) this.#found.push(this.#open);
      this.#open = undefined;
    },
    onattribentity: ignore,
    oncdata: ignore,
    onclosetag: ignore,
    oncomment: ignore,
    ondeclaration: ignore,
    onend: ignore,
    onopentagend: ignore,
    onprocessinginstruction: ignore,
    onselfclosingtag: ignore,
    ontext: ignore,
    ontextentity: ignore,
  } satisfies TokenizerCallbacks);

  /** The links that end in this part. */
  read(part: string): Span[] {
    const forgotten = Math.max(this.#text.length - MAX_LINK_LENGTH, 0);
    this.#text = this.#text.slice(forgotten) + part;
    this.#offset += forgotten;
    this.#tokenizer.write(part);
    return this.#found.splice(0);
  }

  /** Nothing before this offset is part of a link that is still to be found. */
  get settled(): number {
    const end = this.#offset + this.#text.length;
    return this.#open && end - this.#open.start <= MAX_LINK_LENGTH ? this.#open.start : end;
  }

  slice(start: number, end = Number.POSITIVE_INFINITY): string {
    return start < this.#offset ? '' : this.#text.slice(start - this.#offset, end - this.#offset);
  }
}

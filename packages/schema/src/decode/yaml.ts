import { ApiError, badRequest, kubernetesYamlScalars, messageOf } from '@coracle/api';
import { Composer, CST, type Document, Lexer, LineCounter, Parser } from 'yaml';
import { MAX_DEPTH, tooDeep } from '../shape/limits.ts';
import type { Parsed } from './json.ts';
import { valueOfNode } from './yaml-nodes.ts';

/** The library keeps every token in memory, also the white space. */
const MAX_TOKENS = 450_000;
const MARKERS: string[] = [CST.SCALAR, CST.DOCUMENT, CST.FLOW_END];

/** Reads the first document. This is slow, so a long text belongs on the decoding thread. */
export function parseYamlText(text: string): Parsed {
  const lines = new LineCounter();
  lines.addNewLine(0);
  try {
    // YAML counts a lone carriage return as a line break, and the library does not.
    return valueOfNode(firstDocument(text.replace(/\r(?!\n)/g, '\n'), lines)?.contents, lines);
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw badRequest(`the body is not valid YAML: ${messageOf(error).slice(0, 500)}`);
  }
}

function firstDocument(text: string, lines: LineCounter): Document | undefined {
  let firstProblem: Error | undefined;
  const stop = (offset: number, message: string): never => {
    firstProblem ??= new Error(`line ${text.slice(0, offset).split('\n').length}: ${message}`);
    throw firstProblem;
  };
  const composer = new Composer({
    schema: 'core',
    customTags: (tags) => [...kubernetesYamlScalars, ...tags],
    resolveKnownTags: false,
    merge: true,
    // The library's own check takes quadratic time.
    uniqueKeys: false,
  });
  // Left alone, it carries on after a problem and makes an Error of each, of which a text can hold one a character.
  Object.assign(composer, {
    onError(source: number | number[] | { offset: number }, _code: string, message: string, isWarning?: boolean) {
      if (isWarning) return;
      stop(typeof source === 'number' ? source : Array.isArray(source) ? (source[0] ?? 0) : source.offset, message);
    },
  });
  const [document] = composer.compose(untilSecondDocument(tokensOf(text, lines), stop), true, text.length);
  return document;
}

function* untilSecondDocument(
  tokens: Iterable<CST.Token>,
  stop: (offset: number, message: string) => never,
): Generator<CST.Token> {
  let hasDocument = false;
  for (const token of tokens) {
    if (token.type === 'error') stop(token.offset, `${token.message}: ${JSON.stringify(token.source)}`);
    if (token.type === 'document' && hasDocument) return;
    hasDocument ||= token.type === 'document';
    yield token;
  }
}

function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep();
    if (!MARKERS.includes(lexeme) && ++count > MAX_TOKENS) {
      throw badRequest(`the YAML body holds more than ${MAX_TOKENS} tokens: send it as JSON`);
    }
  }
  yield* parser.end();
}

import { setImmediate } from 'node:timers/promises';
import { badRequest, kubernetesYamlScalars, messageOf } from '@coracle/api';
import { Composer, type CST, isMap, isScalar, isSeq, Lexer, Parser } from 'yaml';
import { maxReported, type Parsed } from './json.ts';
import { formatPath } from './json-value.ts';
import { checkLimits, maxDepth, tooDeep } from './limits.ts';

const maxTokens = 400_000;
const maxAliases = 200;
const tokensPerTurn = 5_000;

/** Reads the first document. Parsing YAML is slow, so it gives way to other requests as it goes. */
export async function parseYamlText(text: string): Promise<Parsed> {
  const composer = new Composer({
    schema: 'core',
    customTags: (tags) => [...kubernetesYamlScalars, ...tags],
    resolveKnownTags: false,
    merge: true,
    // The library's own check takes quadratic time.
    uniqueKeys: false,
    logLevel: 'error',
  });
  const [document] = composer.compose(await tokenize(text), true, text.length);
  const duplicates: string[] = [];
  let value: unknown;
  try {
    const [problem] = document?.errors ?? [];
    if (problem) throw new Error(`line ${text.slice(0, problem.pos[0]).split('\n').length}: ${problem.message}`);
    findDuplicates(document?.contents, [], duplicates);
    value = document?.toJS({ maxAliasCount: maxAliases });
  } catch (error) {
    throw badRequest(`the body is not valid YAML: ${messageOf(error)}`);
  }
  checkLimits(value);
  return { value, duplicates };
}

async function tokenize(text: string): Promise<CST.Token[]> {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let count = 0;
  let aliases = 0;
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > maxDepth + 2) throw tooDeep();
    // The lexer puts the unit separator before a scalar, whose text may start with anything.
    if (lexeme.startsWith('*') && previous !== '\x1f' && ++aliases > maxAliases) {
      throw badRequest(`the YAML body holds more than ${maxAliases} aliases`);
    }
    if (++count > maxTokens) throw badRequest(`the YAML body holds more than ${maxTokens} tokens: send it as JSON`);
    if (count % tokensPerTurn === 0) await setImmediate();
    previous = lexeme;
  }
  return [...tokens, ...parser.end()];
}

function findDuplicates(node: unknown, path: (string | number)[], found: string[]): void {
  if (isSeq(node)) for (const [index, item] of node.items.entries()) findDuplicates(item, [...path, index], found);
  if (!isMap(node)) return;
  const seen = new Set<string>();
  for (const { key, value } of node.items) {
    if (!isScalar(key)) throw new Error(`a key in "${formatPath(path)}" is not plain text`);
    const name = String(key.value);
    if (seen.has(name) && found.length < maxReported) found.push(formatPath([...path, name]));
    seen.add(name);
    findDuplicates(value, [...path, name], found);
  }
}

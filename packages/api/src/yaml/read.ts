// The one YAML reader: for manifests, request bodies, kubeconfigs and the servers' files. It reads as kubectl does,
// through sigs.k8s.io/yaml. What it cannot read in the same way, it refuses with the line.
import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import { Builder, MAX_DEPTH, type ParserState, type YamlMember, type YamlOptions } from './builder.ts';
import { unreadablePart, withMarks } from './dialect.ts';
import { YamlError } from './error.ts';

export interface YamlDocument {
  /** JSON data, with a `bigint` for an integer that a `number` would round. An alias shares its anchor's value. */
  value: unknown;
  line: number;
  /** Kubernetes' words for each key that was set twice. */
  duplicates: string[];
  /** Where one of its maps or lists starts. */
  lineOf(collection: unknown): number | undefined;
  /** Where a member of one of them stands, and how it is written. It needs `strict`. */
  memberOf(collection: unknown, key: string | number): YamlMember | undefined;
}

/** Lets every tag pass, and leaves every scalar as text. */
const schema = FAILSAFE_SCHEMA.extend(
  (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
);

/** The documents that are not empty. Each is read only when it is asked for. Throws a `YamlError`. */
export function* readYaml(saved: string, options: YamlOptions = {}): Generator<YamlDocument> {
  let line = 1;
  for (const text of documentsIn(saved.replace(/\r\n?|\x85/g, '\n'))) {
    const { roots, nodes, duplicates, members } = build(text, line, options);
    let lines: Map<unknown, number> | undefined;
    const lineOf = (collection: unknown) => {
      lines ??= new Map(nodes.filter(({ height }) => height > 0).map((node) => [node.value, node.line]));
      return lines.get(collection);
    };
    const memberOf = (collection: unknown, key: string | number) => members.get(collection)?.get(key);
    for (const root of roots) yield { value: root.value, line: root.line, duplicates, lineOf, memberOf };
    line += breaksIn(text);
  }
}

/** As kubectl does, this cuts at `---` before it reads anything. Directives stay with the document after them. */
function* documentsIn(text: string): Generator<string> {
  let [start, followsDirective] = [0, false];
  for (const { 0: sign, index } of text.matchAll(/(?<=^\ufeff?|\n)(?:---(?![^\s#])|%(?:YAML|TAG) )/g)) {
    if (!followsDirective) {
      yield text.slice(start, index);
      start = index;
    }
    followsDirective = sign !== '---';
  }
  yield text.slice(start);
}

function build(text: string, firstLine: number, options: YamlOptions): Builder {
  const unreadable = unreadablePart(text);
  if (unreadable) throw new YamlError(firstLine + breaksIn(text.slice(0, unreadable.index)), unreadable.reason);
  const marked = withMarks(text);
  const builder = new Builder(marked, firstLine, options);
  const settings = { schema, maxDepth: 2 * MAX_DEPTH };
  try {
    loadAll(marked, null, { ...settings, listener: (event, state) => builder[event](state as ParserState) });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // A fault at the very end belongs to the last line that has any text.
    const line = Math.min(error.mark.line, breaksIn(text.trimEnd()));
    throw new YamlError(firstLine + line, reworded(error.reason));
  }
  return builder;
}

/** The library's own words may quote the text, and two of them point away from the usual cause. */
function reworded(reason: string): string {
  if (reason.startsWith('unidentified alias'))
    return 'no anchor comes before this alias; put a value that starts with * in quotes';
  if (reason.startsWith('end of the stream'))
    return 'this line does not fit the document; check its indentation, and that each key ends in a colon and a space';
  return reason.replace(/(?:: | ").*/s, '');
}

function breaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

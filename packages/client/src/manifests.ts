import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { decodeText, isPlainObject, kubernetesYamlScalars, messageOf } from '@coracle/api';
import { type Document, isMap, isNode, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';

export interface ManifestObject {
  apiVersion: string;
  kind: string;
  metadata: { name?: string; generateName?: string; namespace?: string; [field: string]: unknown };
  [field: string]: unknown;
}

export interface Manifest {
  object: ManifestObject;
  /** Where it starts, as `FILE:LINE`. */
  source: string;
}

const MAX_ALIASES = 10_000;

/** kubectl also takes JSON objects that simply follow each other. Each becomes a YAML document, on the same lines. */
function splitJsonStream(text: string): { text: string; line: number }[] {
  const parts = [];
  let [depth, start, line] = [0, 0, 0];
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
    if (token === '{') depth++;
    if (token !== '}' || --depth > 0) continue;
    if (!/^\s*\{/.test(text.slice(index + 1))) break;
    const part = text.slice(start, index + 1);
    parts.push({ text: part, line });
    line += part.split('\n').length - 1;
    start = index + 1;
  }
  return [...parts, { text: text.slice(start), line }];
}

function checkObject(value: unknown, source: string): ManifestObject {
  if (!isPlainObject(value)) throw new Error(`${source}: expected a Kubernetes object, with apiVersion and kind`);
  const { apiVersion, kind, metadata } = value;
  if (typeof kind !== 'string' || !kind) throw new Error(`${source}: kind is not set`);
  if (typeof apiVersion !== 'string' || !apiVersion) throw new Error(`${source}: apiVersion is not set`);
  if (!isPlainObject(metadata) || !(metadata.name || metadata.generateName))
    throw new Error(`${source}: metadata.name is not set`);
  for (const field of ['name', 'generateName', 'namespace']) {
    if (typeof (metadata[field] ?? '') !== 'string')
      throw new Error(`${source}: metadata.${field} must be a string; put it in quotes`);
  }
  return { ...value, apiVersion, kind, metadata };
}

type Locate = (node: unknown) => string;

function flatten(value: unknown, node: unknown, locate: Locate): Manifest[] {
  const isList = isPlainObject(value) && String(value.kind).endsWith('List') && 'items' in value;
  if (!isList) return [{ object: checkObject(value, locate(node)), source: locate(node) }];
  const items = value.items ?? [];
  if (!Array.isArray(items)) throw new Error(`${locate(node)}: items must be a list`);
  const itemNodes = isMap(node) ? node.get('items', true) : undefined;
  // The items of a typed list, such as a PodList from the API, do not repeat their kind.
  const implied = value.kind !== 'List' && { apiVersion: value.apiVersion, kind: String(value.kind).slice(0, -4) };
  return items.flatMap((item, index) =>
    flatten(
      isPlainObject(item) ? { ...implied, ...item } : item,
      isSeq(itemNodes) ? itemNodes.items[index] : node,
      locate,
    ),
  );
}

function toValue(document: Document.Parsed, locate: Locate): unknown {
  visit(document, {
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document);
      if (!target)
        throw new Error(`${locate(alias)}: no anchor &${alias.source} comes before this alias in its document`);
      if (ancestors.includes(target)) throw new Error(`${locate(alias)}: the anchor &${alias.source} contains itself`);
    },
  });
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (cause) {
    throw new Error(`${locate(document.contents)}: ${messageOf(cause)}`, { cause });
  }
}

/** The objects in YAML or JSON text. An error starts with `name` and the line. */
export function parseManifests(saved: string, name: string): Manifest[] {
  // YAML counts a lone carriage return as a line break, and the library does not.
  const content = saved.replace(/\r\n?/g, '\n');
  const parts = /^\s*\{/.test(content) ? splitJsonStream(content) : [{ text: content, line: 0 }];
  return parts.flatMap(({ text, line }) => {
    const lineCounter = new LineCounter();
    const at = (offset = 0) => `${name}:${line + lineCounter.linePos(offset).line}`;
    const locate: Locate = (node) => at(isNode(node) ? node.range?.[0] : 0);
    const documents = parseAllDocuments(text, {
      schema: 'core',
      customTags: (tags) => [...kubernetesYamlScalars, ...tags],
      resolveKnownTags: false,
      merge: true,
      // As with kubectl, the last of two equal keys wins.
      uniqueKeys: false,
      prettyErrors: false,
      logLevel: 'error',
      lineCounter,
    });
    return documents.flatMap((document) => {
      const [problem] = document.errors;
      if (problem) throw new Error(`${at(problem.pos[0])}: ${problem.message}`);
      const value = toValue(document, locate);
      return value === null ? [] : flatten(value, document.contents, locate);
    });
  });
}

async function filesAt(path: string): Promise<string[]> {
  const found = await stat(path).catch((cause) => {
    throw new Error(cause.code === 'ENOENT' ? `the path "${path}" does not exist` : messageOf(cause), { cause });
  });
  if (!found.isDirectory()) return [path];
  const entries = await readdir(path, { withFileTypes: true });
  const files = entries.filter((entry) => !entry.isDirectory() && /\.(json|ya?ml)$/.test(entry.name));
  if (files.length === 0) throw new Error(`the folder ${path} holds no .yaml, .yml or .json file`);
  return files.map(({ name }) => join(path, name)).sort();
}

function decode(bytes: Buffer, name: string): string {
  try {
    // Files that were joined into one each keep their byte order mark, at the start of a document.
    return decodeText(bytes).replace(/^(---.*\r?\n)\ufeff/gm, '$1');
  } catch (cause) {
    throw new Error(`${name}: ${messageOf(cause)}`, { cause });
  }
}

/** Reads files, folders and `-` (standard input) as `kubectl apply -f` does. One fault anywhere fails all of it. */
export async function readManifests(paths: readonly string[]): Promise<Manifest[]> {
  const manifests: Manifest[][] = [];
  for (const path of paths) {
    for (const file of path === '-' ? [path] : await filesAt(path)) {
      const [name, bytes] =
        file === '-' ? ['standard input', await buffer(process.stdin)] : [file, await readFile(file)];
      manifests.push(parseManifests(decode(bytes, name), name));
    }
  }
  if (manifests.flat().length === 0) throw new Error(`there are no objects in ${paths.join(', ')}`);
  return manifests.flat();
}

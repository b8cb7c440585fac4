import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { decodeText, isPlainObject, messageOf } from '@coracle/api';
import { readYaml, type YamlDocument, YamlError } from '@coracle/api/yaml';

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

/** `locate` gives the source of a list's item. */
function flatten(value: unknown, source: string, locate: (item: unknown) => string): Manifest[] {
  const isList = isPlainObject(value) && String(value.kind).endsWith('List') && 'items' in value;
  if (!isList) return [{ object: checkObject(value, source), source }];
  const items = value.items ?? [];
  if (!Array.isArray(items)) throw new Error(`${source}: items must be a list`);
  // The items of a typed list, such as a PodList from the API, do not repeat their kind.
  const implied = value.kind !== 'List' && { apiVersion: value.apiVersion, kind: String(value.kind).slice(0, -4) };
  return items.flatMap((item) => flatten(isPlainObject(item) ? { ...implied, ...item } : item, locate(item), locate));
}

/** Within JSON's strings, these are no line breaks. */
const escapeUnicodeBreaks = (json: string) =>
  json.replace(/[\x85\u2028\u2029]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The objects in YAML or JSON text. An error starts with `name` and the line. */
export function parseManifests(saved: string, name: string): Manifest[] {
  // kubectl ends the last line, which a block scalar there then keeps.
  const content = saved.replace(/\r\n?/g, '\n') + (/[\r\n]$/.test(saved) ? '' : '\n');
  const parts = /^\s*\{\s*"/.test(content)
    ? splitJsonStream(escapeUnicodeBreaks(content))
    : [{ text: content, line: 0 }];
  return parts.flatMap(({ text, line: linesBefore }) => {
    const at = (line: number) => `${name}:${linesBefore + line}`;
    const objectsOf = ({ value, line, lineOf }: YamlDocument) =>
      flatten(value, at(line), (item) => at(lineOf(item) ?? line));
    try {
      return [...readYaml(text)].flatMap(objectsOf);
    } catch (error) {
      throw error instanceof YamlError ? new Error(`${at(error.line)}: ${error.reason}`) : error;
    }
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

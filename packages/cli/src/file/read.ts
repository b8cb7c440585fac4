import { createReadStream, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { decodeText, messageOf } from '@coracle/api';
import { readYaml, YamlError } from '@coracle/api/yaml';
import { hasCode } from '@coracle/cluster';
import { type ClusterKeys, clusterKeys } from './keys.ts';
import { Place } from './place.ts';
import { readAs } from './shapes.ts';

const MAX_BYTES = 1024 * 1024;

export interface ClusterFile {
  /** Its absolute path, or "standard input". */
  origin: string;
  /** With every path absolute. */
  keys: ClusterKeys;
}

/** An error starts with `name` and the line. Paths are relative to `folder`. */
export function parseClusterFile(text: string, name: string, folder: string): ClusterKeys {
  try {
    const [document, second] = readYaml(text, { strict: true });
    if (second) throw new YamlError(second.line, 'a second document starts here, and the file describes one cluster');
    if (!document) return {};
    const whole = new Place({ name, folder, document }, { value: document.value, path: '', line: document.line });
    return readAs(clusterKeys, whole);
  } catch (error) {
    throw error instanceof YamlError ? new Error(`${name}:${error.line}: ${error.reason}`) : error;
  }
}

async function readText(stream: AsyncIterable<Buffer>, name: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error('it is larger than 1 MiB');
      chunks.push(chunk);
    }
    return decodeText(Buffer.concat(chunks));
  } catch (error) {
    const reason = hasCode(error, 'ENOENT') ? 'there is no such file' : messageOf(error);
    throw new Error(`Cannot read ${name}: ${hasCode(error, 'EISDIR') ? 'it is a folder' : reason}.`);
  }
}

/** `-` is standard input. The paths in that, and in a pipe, are relative to the current folder. */
export async function readClusterFile(path: string): Promise<ClusterFile> {
  const isInput = path === '-' || path === '/dev/stdin';
  const name = isInput ? 'standard input' : path;
  const text = await readText(isInput ? process.stdin : createReadStream(path), name);
  const folder = resolve(!isInput && statSync(path).isFile() ? dirname(path) : '.');
  return { origin: isInput ? name : resolve(path), keys: parseClusterFile(text, name, folder) };
}

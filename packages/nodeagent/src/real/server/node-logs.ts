// `/logs/`: the files in the node's /var/log.
import { closeSync, createReadStream, fstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { unescape as unescapePath } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import { descriptorPath, openWithin } from '../files/confined-paths.ts';
import type { Backend } from './backend.ts';
import { HttpError } from './containers.ts';

/** So that a log cannot be a page at the API server's origin. */
const AS_TEXT = { 'content-type': 'text/plain', 'x-content-type-options': 'nosniff' };

/** A folder is served as a list of names. A link that leads out of /var/log is not followed. */
export async function serveNodeLog(backend: Backend, response: ServerResponse): Promise<void> {
  const path = unescapePath(response.req.url?.split('?')[0] ?? '').slice('/logs'.length);
  const entry = await openLog(backend, path).catch(() => {
    throw new HttpError(404, "the node's /var/log holds no such file");
  });
  try {
    const stats = fstatSync(entry);
    if (stats.isFile())
      return await pipeline(createReadStream(descriptorPath(entry)), response.writeHead(200, AS_TEXT));
    if (!stats.isDirectory()) throw new HttpError(404, 'that is neither a file nor a folder');
    const entries = await readdir(descriptorPath(entry), { withFileTypes: true });
    const lines = entries.map((each) => `${each.name}${each.isDirectory() ? '/' : ''}\n`);
    response.writeHead(200, AS_TEXT).end(lines.sort().join(''));
  } finally {
    closeSync(entry);
  }
}

async function openLog({ openNodePath }: Backend, path: string): Promise<number> {
  const folder = await openNodePath('/var/log');
  try {
    return openWithin(`${descriptorPath(folder)}/.`, path, { makesFolders: false });
  } finally {
    closeSync(folder);
  }
}

// `/logs/`: the files in the node's /var/log.
import { closeSync, createReadStream, fstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { unescape as unescapePath } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import { descriptorPath, openWithin } from '../files/confined-paths.ts';
import { nodePath } from '../files/host-path.ts';
import { HttpError } from './containers.ts';

/** So that a log cannot be a page at the API server's origin. */
const AS_TEXT = { 'content-type': 'text/plain', 'x-content-type-options': 'nosniff' };

/** A folder is served as a list of names. A link that leads out of /var/log is not followed. */
export async function serveNodeLog(hostPathRoot: string, response: ServerResponse): Promise<void> {
  const path = unescapePath(response.req.url?.split('?')[0] ?? '').slice('/logs'.length);
  const entry = openLog(hostPathRoot, path);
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

function openLog(hostPathRoot: string, path: string): number {
  try {
    return openWithin(nodePath(hostPathRoot, '/var/log'), path, { makesFolders: false });
  } catch {
    throw new HttpError(404, "the node's /var/log holds no such file");
  }
}

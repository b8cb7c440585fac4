import { access } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Backend } from './backend.ts';
import { type LogOptions, readLog } from './container-log.ts';
import { type ContainerRequest, findPod, HttpError, loggedContainer } from './containers.ts';

/** The API server has checked the options, and sends only those that are set. */
export async function serveLog(
  { pods, runtime }: Backend,
  target: ContainerRequest,
  response: ServerResponse,
): Promise<void> {
  const { query } = target;
  const id = loggedContainer(findPod(pods, target), target.container, query.has('previous'));
  const path = (await runtime.inspect(id))?.logPath;
  if (!path || !(await exists(path))) throw new HttpError(404, `unable to retrieve container logs for ${id}`);

  const gone = new AbortController();
  response.once('close', () => gone.abort());
  const isRunning = async () => (await runtime.inspect(id))?.running ?? false;
  const follow = query.has('follow') ? { isRunning, signal: gone.signal } : undefined;
  response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
  await pipeline(readLog(path, { ...selection(query), follow }), response);
}

function selection(query: URLSearchParams): LogOptions {
  const number = (name: string) => (query.has(name) ? Number(query.get(name)) : undefined);
  const seconds = number('sinceSeconds');
  const sinceTime = query.get('sinceTime');
  return {
    tailLines: number('tailLines'),
    limitBytes: number('limitBytes'),
    since: sinceTime ? Date.parse(sinceTime) : seconds && Date.now() - seconds * 1000,
    timestamps: query.has('timestamps'),
  };
}

function exists(path: string): Promise<boolean> {
  return access(path).then(
    () => true,
    () => false,
  );
}

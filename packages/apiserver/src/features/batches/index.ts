// A batch saves its writes the cost of HTTP, and nothing else: each passes the whole pipeline as a request of its own.
import { setMaxListeners } from 'node:events';
import { BATCH_PATH, badRequest, SEND_ALONE } from '@coracle/api';
import { answer, type Stages } from '../../core/pipeline.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import type { Registry } from '../../core/request/registry.ts';
import type { ApiRequest } from '../../core/request/request.ts';
import { noSuchPath } from '../../core/rest/handler.ts';
import { BatchedWrite } from './batched-write.ts';
import { parseBatch } from './parse.ts';
import { Results } from './results.ts';

const VERBS = ['create', 'update', 'patch', 'delete'];

/** `pipeline` is asked for late, since this extension is a part of it. */
export function createBatches(registry: Registry, pipeline: () => Stages): Extension {
  const isOwnKind = ({ attributes: { isResource, group, version, resource } }: ApiRequest) =>
    isResource && registry.find(group, version, resource) !== undefined;

  /** Anything else may answer with a stream, or in something other than JSON. */
  const fitsInBatch = (write: ApiRequest) =>
    VERBS.includes(write.attributes.verb) &&
    isOwnKind(write) &&
    !write.isLongRunning &&
    !write.incoming.headers.accept?.includes('yaml');

  function serveOwnKind(write: ApiRequest) {
    // Its definition may have gone while it waited for a seat.
    if (!isOwnKind(write)) throw noSuchPath();
    return pipeline().serve(write);
  }

  async function serveBatch(batch: ApiRequest): Promise<undefined> {
    if (batch.impersonator) throw badRequest('a batch cannot be sent in the name of another user');
    // Its writes would go on after it had expired, and their results would be written to an answer that has ended.
    if (batch.query.has('timeout')) throw badRequest('a batch has no timeout; put one in the path of each write');
    const lines = parseBatch(await batch.readBody());
    // Its writes would otherwise wait for a seat that it holds while it waits for them.
    batch.freeSeat();
    batch.enter('response');
    setMaxListeners(0, batch.signal);
    const stages = { ...pipeline(), serve: serveOwnKind };
    const results = new Results(batch.response, lines.length);
    const carryOut = (write: BatchedWrite, index: number) => {
      if (fitsInBatch(write)) return answer(stages, write);
      write.finish();
      return results.add({ index, status: SEND_ALONE });
    };
    await Promise.all(lines.map((line, index) => carryOut(new BatchedWrite(batch, line, index, results), index)));
    return undefined;
  }

  return {
    handle(request) {
      const { path, verb } = request.attributes;
      return path === BATCH_PATH && verb === 'post' ? serveBatch(request) : undefined;
    },
  };
}

// While a reset is under way, a controller may still be acting on what it saw before. The fence refuses every write
// until all have caught up, so that none of those can land afterwards.
import { ApiError } from '@coracle/api';
import type { ApiRequest, Reply } from '../../core/request/request.ts';
import type { Commit, Storage } from '../../core/storage/storage.ts';
import { RESET_WRITER } from './baseline.ts';
import { LEASES } from './writes.ts';

const WRITING = new Set(['create', 'update', 'patch', 'delete', 'deletecollection']);

/** A conflict, because every controller answers that by looking again. */
const refusal = () => new ApiError(409, 'Conflict', 'the cluster is being reset');

export class Fence {
  /** Set while it is closed. Says which Leases may still be renewed, by `NAMESPACE/NAME`. */
  #mayRenew: ((path: string) => boolean) | undefined;
  readonly #requests = new Set<(error: ApiError) => void>();
  readonly #commits = new Set<Promise<unknown>>();

  constructor(storage: Storage) {
    // The server's own controllers write without a request.
    storage.aroundCommit = (commit, proceed) => {
      if (!this.#admits(commit)) return Promise.reject(refusal());
      const outcome = proceed().finally(() => this.#commits.delete(outcome));
      this.#commits.add(outcome);
      return outcome;
    };
  }

  get isClosed(): boolean {
    return this.#mayRenew !== undefined;
  }

  /** Resolves once no earlier write can be stored any more. One that waits for a webhook is refused at once. */
  async close(mayRenew: (path: string) => boolean): Promise<void> {
    this.#mayRenew = mayRenew;
    for (const refuse of this.#requests) refuse(refusal());
    await Promise.allSettled(this.#commits);
  }

  open(): void {
    this.#mayRenew = undefined;
  }

  guard(request: ApiRequest, serve: () => Promise<Reply | undefined>): Promise<Reply | undefined> {
    const { isResource, verb, resource, group, namespace, name } = request.attributes;
    if (!isResource || !WRITING.has(verb) || request.isLongRunning) return serve();
    const isRenewing = verb === 'update' && `${resource}.${group}` === LEASES;
    if (this.#mayRenew && !(isRenewing && this.#mayRenew(`${namespace}/${name}`))) throw refusal();
    // The work may go on, but it begins no write once its request has been refused.
    return new Promise((resolve, reject) => {
      const served = serve();
      this.#requests.add(reject);
      served.then(resolve, reject).finally(() => this.#requests.delete(reject));
    });
  }

  #admits({ object: { collection, path, current, json }, origin }: Commit): boolean {
    if (!this.#mayRenew || origin.writer === RESET_WRITER) return true;
    return collection === LEASES && !!current && !!json && this.#mayRenew(path);
  }
}

// What all tabs share: the copy of the cluster, whether the API server answers, and the latest survey of each scope.
import { ApiError, Deployments, messageOf, Pods } from '@coracle/api';
import type { Client } from '@coracle/client';
import { keyOf, type Reference } from '../protocol.ts';
import { type Board, drawUpBoard, emptyBoard } from './board.ts';
import { Mirror } from './mirror.ts';
import { Stocktaker, type Verdict } from './stock.ts';

const PROBE_EVERY_MS = 1000;
const PROBE_TIMEOUT_MS = 4000;
/** Some verdicts change with time alone, and refusals are not watched. */
const BOARD_STANDS_MS = 2000;
/** After a survey, this process rests for so many times as long as it took. */
const REST_FACTOR = 3;
const MAX_REST_MS = 5000;
const MAX_SCOPES = 8;
const BOARDS_KEPT = 4;

interface Survey {
  board: Promise<Board>;
  mirrorVersion: number;
  /** Absent while it is under way. */
  ended?: { at: number; restMs: number };
}

export class Observer {
  readonly client: Client;
  readonly mirror: Mirror;
  /** From `-n`. */
  readonly onlyNamespace: string | undefined;
  readonly #stocktaker: Stocktaker;
  readonly #surveys = new Map<string, Survey>();
  readonly #latest = new Map<string, { board: Board; at: number }>();
  readonly #recent: Board[] = [];
  #probe: { failure: Promise<string | undefined>; endedAt: number } | undefined;

  constructor(client: Client, onlyNamespace: string | undefined, signal: AbortSignal) {
    this.client = client.with({ signal, timeoutMs: 15_000 });
    this.mirror = new Mirror(this.client, signal, !onlyNamespace);
    this.#stocktaker = new Stocktaker(this.client);
    this.onlyNamespace = onlyNamespace || undefined;
  }

  async maySeeAll(): Promise<boolean> {
    const answers = await Promise.all(
      [Pods, Deployments].map((resource) => this.mirror.mayList({ resource, namespace: '' })),
    );
    return !this.onlyNamespace && answers.includes(true);
  }

  /** The namespace that a tab is shown, which is empty for all. */
  async scopeFor(asked: string | undefined): Promise<string> {
    const chosen = this.onlyNamespace ?? asked;
    return chosen || ((await this.maySeeAll()) ? '' : (this.client.connection.namespace ?? 'default'));
  }

  /** What is wrong with the API server, if anything. The watches of one that hangs only fall silent. */
  probe(): Promise<string | undefined> {
    if (this.#probe && this.#probe.endedAt > performance.now() - PROBE_EVERY_MS) return this.#probe.failure;
    const probe = {
      endedAt: Number.POSITIVE_INFINITY,
      failure: failureOf(this.client).then((failure): string | undefined => {
        probe.endedAt = performance.now();
        if (failure) this.mirror.noteOutage();
        return failure;
      }),
    };
    this.#probe = probe;
    return probe.failure;
  }

  board(scope: string): Promise<Board> {
    const last = this.#surveys.get(scope);
    if (last && !this.#isDue(last)) return last.board;
    const began = performance.now();
    const survey: Survey = { mirrorVersion: this.mirror.version, board: this.#survey(scope) };
    this.#surveys.delete(scope);
    this.#surveys.set(scope, survey);
    for (const old of [...this.#surveys.keys()].slice(0, -MAX_SCOPES)) {
      this.#surveys.delete(old);
      this.#latest.delete(old);
    }
    return survey.board.finally(() => {
      const at = performance.now();
      survey.ended = { at, restMs: Math.min(REST_FACTOR * (at - began), MAX_REST_MS) };
    });
  }

  /** So that a tab which opens its stream anew gets only the rows that have changed since. */
  recall(version: string | undefined): Board | undefined {
    return this.#recent.find((board) => board.version === version);
  }

  /** What the latest survey that covered it has said. */
  listed(reference: Reference): Verdict | undefined {
    const scopes = [reference.namespace, ''].flatMap((scope) => this.#latest.get(scope) ?? []);
    return scopes.sort((a, b) => b.at - a.at)[0]?.board.entries.get(keyOf(reference));
  }

  #isDue({ ended, mirrorVersion }: Survey): boolean {
    if (!ended) return false;
    const age = performance.now() - ended.at;
    return age > ended.restMs && (age > BOARD_STANDS_MS || mirrorVersion !== this.mirror.version);
  }

  async #survey(scope: string): Promise<Board> {
    const board = await drawUpBoard(this.#stocktaker, this.mirror.round(scope), scope).catch(ifUnauthenticated);
    // While etcd is away the copy stands still, and every heartbeat in it grows overdue.
    const last = this.#latest.get(scope);
    if (last && (await this.probe())) return last.board;
    this.#latest.set(scope, { board, at: performance.now() });
    if (!this.recall(board.version)) this.#recent.unshift(board);
    this.#recent.splice(BOARDS_KEPT);
    return board;
  }
}

export function ifUnauthenticated(error: unknown): Board {
  if (!(error instanceof ApiError) || error.code !== 401) throw error;
  return emptyBoard('The API server no longer accepts your credentials. Renew them, and start coracle ui again.');
}

async function failureOf(client: Client): Promise<string | undefined> {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  try {
    (await client.stream('/readyz', { signal, accept: '*/*' })).resume();
    return undefined;
  } catch (error) {
    if (signal.aborted) return `The API server has not answered for ${PROBE_TIMEOUT_MS / 1000} s.`;
    if (!(error instanceof ApiError)) return `There is ${messageOf(error)}`;
    // A server that refuses the question has at least answered.
    if (error.code < 500) return undefined;
    const failed = [...error.message.matchAll(/^\[-\](\S+)/gm)].map(([, check]) => check);
    return `The API server is not ready: ${failed.length > 0 ? `${failed.join(', ')} failed` : error.message}.`;
  }
}

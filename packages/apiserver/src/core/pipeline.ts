// Every request passes the same gates in the same order: who sent it (authentication), whether it may run now (priority
// and fairness), and whether its sender may do this (authorization). Only the API server reaches etcd, so these gates
// hold for people, controllers and nodes alike.
// Upstream's counterpart is the handler chain, DefaultBuildHandlerChain in k8s.io/apiserver/pkg/server.

import { ApiError, internalError, messageOf, timeout } from '@coracle/api';
import type { Logger } from 'pino';
import type { Exchange } from './http/exchange.ts';
import { timeoutOf } from './http/target.ts';
import type { Authenticator, Authorizer, Fairness, Observer } from './request/interfaces.ts';
import type { ApiRequest, Reply } from './request/request.ts';

export interface Stages {
  readonly authenticator: Authenticator;
  /** The audit log, the journal and the metrics. */
  readonly observers: readonly Observer[];
  readonly fairness: Fairness;
  readonly authorizer: Authorizer;
  /** For a write: decode and default, mutating admission, validate, validating admission, convert, store. */
  serve(request: ApiRequest): Promise<Reply | undefined>;
  readonly log: Logger;
}

/** The way of every request. Each stage refuses by throwing. */
async function pass(stages: Stages, request: Exchange): Promise<Reply | undefined> {
  try {
    await stages.authenticator.authenticate(request);
  } finally {
    for (const observer of stages.observers) observer.received?.(request);
  }
  request.enter('fairness');
  request.takeSeat(await stages.fairness.admit(request));
  try {
    request.enter('authorization');
    await stages.authorizer.authorize(request);
    if (request.isUploading) await receiveBody(stages, request);
    if (request.isLongRunning) for (const observer of stages.observers) observer.streaming?.(request);
    request.enter('decoding');
    const turn = request.giveWay();
    if (turn) await turn;
    return await stages.serve(request);
  } finally {
    request.finish();
  }
}

/**
 * The client sets the pace of an upload, so the request holds nothing that others need until its body is whole. If it
 * has to wait for that, it gives up its seat and then asks for another.
 */
async function receiveBody({ fairness }: Stages, request: Exchange): Promise<void> {
  request.enter('decoding');
  const waiting = setImmediate(() => request.freeSeat());
  await request.readBody().finally(() => clearImmediate(waiting));
  if (request.isSeated) return;
  request.enter('fairness');
  request.takeSeat(await fairness.admit(request));
}

/** Answers the request, whatever happens. */
export async function answer(stages: Stages, request: Exchange): Promise<void> {
  try {
    const timeoutMs = timeoutOf(request);
    const reply = await (timeoutMs ? within(timeoutMs, pass(stages, request)) : pass(stages, request));
    request.enter('response');
    if (reply) request.send(reply);
  } catch (error) {
    request.refuse(error instanceof ApiError ? error : unexpected(stages.log, request, error));
  }
  // Stops the clock, and leaves a refused request in the stage that refused it.
  request.enter(request.stage);
  for (const observer of stages.observers) observer.finished?.(request);
}

/** The work may go on for a moment, but it begins no write once the request has been refused. */
function within<T>(timeoutMs: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const expire = () =>
      reject(timeout('request did not complete within requested timeout - context deadline exceeded'));
    const timer = setTimeout(expire, timeoutMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function unexpected(log: Logger, request: ApiRequest, error: unknown): ApiError {
  const { verb, path } = request.attributes;
  const hasClientLeft = request.response.destroyed || request.socket.destroyed;
  log[hasClientLeft ? 'debug' : 'error']({ err: error, verb, path, auditId: request.id }, 'a request failed');
  return internalError(messageOf(error));
}

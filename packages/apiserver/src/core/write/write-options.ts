import { type DeleteOptions, type FieldError, fieldError } from '@coracle/api';
import { type DecodeOptions, decodeBody, fieldManagerOf, shapeOf } from '@coracle/schema';
import type { ClientCall } from '../request/call.ts';
import { booleanIn, integerIn, refuseOptions } from '../request/options.ts';
import type { ApiRequest } from '../request/request.ts';

const META_VERSION = 'meta.k8s.io/v1';
const FIELD_VALIDATIONS = ['', 'Ignore', 'Strict', 'Warn'];
const PROPAGATION_POLICIES = ['Foreground', 'Background', 'Orphan'];

export function withWriteOptions(
  call: ClientCall,
  kind: 'CreateOptions' | 'UpdateOptions' | 'PatchOptions',
): ClientCall {
  const { query, incoming } = call.request;
  const dryRun = query.has('dryRun') ? query.getAll('dryRun') : undefined;
  const fieldManager = query.get('fieldManager') ?? undefined;
  const fieldValidation = query.get('fieldValidation') ?? undefined;
  const errors = checkDryRun(dryRun);
  if (fieldValidation && !FIELD_VALIDATIONS.includes(fieldValidation)) {
    errors.push(fieldError.notSupported('fieldValidation', fieldValidation, FIELD_VALIDATIONS));
  }
  refuseOptions(kind, errors);
  const manager = fieldManagerOf(fieldManager, incoming.headers['user-agent']);
  call.request.manager = manager;
  return { manager, options: { kind, apiVersion: META_VERSION, dryRun, fieldManager, fieldValidation }, ...call };
}

/** Warnings go to the client, long work takes turns, and what cannot be paused runs on a thread. */
export function decodeOptionsFor(
  request: ApiRequest,
  fieldValidation = request.query.get('fieldValidation') ?? undefined,
): DecodeOptions {
  return {
    fieldValidation,
    warn: (text) => request.warn(text),
    pace: request,
    onThread: async (job) => (await import('../jobs/decoding.ts')).decodeOnThread(job, request.user.username),
  };
}

/** From the body if there is one, and else from the query. */
export async function deleteOptionsOf(request: ApiRequest): Promise<DeleteOptions> {
  const body = await request.readBody();
  const shape = shapeOf('v1', 'DeleteOptions');
  const leniently = decodeOptionsFor(request, 'Ignore');
  const options =
    body.length > 0
      ? await decodeBody<DeleteOptions>(body, request.incoming.headers['content-type'], shape, leniently)
      : deleteOptionsInQuery(request.query);
  // A client that asks for a dry run anywhere must never get a real one.
  if (!options.dryRun?.length && request.query.has('dryRun')) options.dryRun = request.query.getAll('dryRun');
  refuseOptions('DeleteOptions', checkDeleteOptions(options));
  request.body = options;
  return { ...options, kind: 'DeleteOptions', apiVersion: META_VERSION };
}

function deleteOptionsInQuery(query: URLSearchParams): DeleteOptions {
  return {
    gracePeriodSeconds: integerIn(query, 'gracePeriodSeconds'),
    propagationPolicy: query.get('propagationPolicy') ?? undefined,
    orphanDependents: booleanIn(query, 'orphanDependents'),
  };
}

function checkDeleteOptions({ dryRun, propagationPolicy: policy, orphanDependents }: DeleteOptions): FieldError[] {
  const errors = checkDryRun(dryRun);
  if (policy === undefined) return errors;
  if (orphanDependents !== undefined) {
    const why = 'orphanDependents and deletionPropagation cannot be both set';
    errors.push(fieldError.invalid('propagationPolicy', policy, why));
  }
  if (!PROPAGATION_POLICIES.includes(policy)) {
    errors.push(fieldError.notSupported('propagationPolicy', policy, [...PROPAGATION_POLICIES, 'nil']));
  }
  return errors;
}

function checkDryRun(dryRun: string[] | undefined): FieldError[] {
  return dryRun?.some((value) => value !== 'All') ? [fieldError.notSupported('dryRun', dryRun, ['All'])] : [];
}

import { badRequest, type DeleteOptions, type FieldError, fieldError, invalid } from '@coracle/api';
import { fieldManagerOf } from '../apply/managed-fields.ts';
import { decodeBody } from '../decode/body.ts';
import { shapeOf } from '../decode/shape.ts';
import type { ApiRequest } from '../pipeline/request.ts';
import { decodeOptionsFor } from './decode-options.ts';

export interface WriteOptions {
  readonly dryRun: boolean;
  readonly manager: string;
  readonly fieldValidation: string | undefined;
  /** As admission sees them. */
  readonly asObject: object;
}

const META_VERSION = 'meta.k8s.io/v1';
const FIELD_VALIDATIONS = ['', 'Ignore', 'Strict', 'Warn'];
const PROPAGATION_POLICIES = ['Foreground', 'Background', 'Orphan'];

export function refuseOptions(kind: string, errors: FieldError[]): void {
  if (errors.length > 0) throw invalid({ group: 'meta.k8s.io', kind }, '', errors);
}

export function writeOptionsOf(
  { query, incoming }: ApiRequest,
  kind: 'CreateOptions' | 'UpdateOptions' | 'PatchOptions',
): WriteOptions {
  const dryRun = query.has('dryRun') ? query.getAll('dryRun') : undefined;
  const fieldManager = query.get('fieldManager') ?? undefined;
  const fieldValidation = query.get('fieldValidation') ?? undefined;
  const errors = checkDryRun(dryRun);
  if (fieldValidation && !FIELD_VALIDATIONS.includes(fieldValidation)) {
    errors.push(fieldError.notSupported('fieldValidation', fieldValidation, FIELD_VALIDATIONS));
  }
  refuseOptions(kind, errors);
  return {
    dryRun: dryRun !== undefined,
    manager: fieldManagerOf(fieldManager, incoming.headers['user-agent']),
    fieldValidation,
    asObject: { kind, apiVersion: META_VERSION, dryRun, fieldManager, fieldValidation },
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

/** Any value but `false` and `0` is true, the empty one too. */
export function booleanIn(query: URLSearchParams, name: string): boolean | undefined {
  const text = query.get(name);
  return text === null ? undefined : text !== '0' && text.toLowerCase() !== 'false';
}

export function integerIn(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (!text) return undefined;
  if (!/^-?\d{1,19}$/.test(text)) throw badRequest(`${name} must be an integer, not ${JSON.stringify(text)}`);
  return Number(text);
}

/** Undefined if the client wants the latest, and 0 if any will do. */
export function resourceVersionIn(query: URLSearchParams): number | undefined {
  const text = query.get('resourceVersion');
  if (!text) return undefined;
  if (!/^\d{1,20}$/.test(text)) throw badRequest(`invalid resource version: ${JSON.stringify(text)} is not a number`);
  return Number(text);
}

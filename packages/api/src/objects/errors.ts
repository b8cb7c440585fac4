import type { FieldError } from './field-errors.ts';
import type { Status, StatusDetails } from './kinds.generated.ts';

/** A refusal by an API server. The server throws it, sends its `status`, and the client throws it again. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  readonly reason: string;
  readonly details: StatusDetails | undefined;

  constructor(code: number, reason: string, message: string, details?: StatusDetails) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  static fromStatus({ code, reason, message, details }: Partial<Status>): ApiError {
    return new ApiError(code ?? 500, reason ?? '', message ?? `the server answered ${code}`, details);
  }

  get status(): Status {
    const { message, reason, details, code } = this;
    return {
      kind: 'Status',
      apiVersion: 'v1',
      metadata: {},
      status: 'Failure',
      message,
      reason: reason || undefined,
      details,
      code,
    };
  }
}

/** A 404: there is no such object, or no such kind. */
export const isNotFound = (error: unknown): boolean => error instanceof ApiError && error.code === 404;
/** The object has changed since it was read. */
export const isConflict = (error: unknown): boolean => error instanceof ApiError && error.reason === 'Conflict';
/** The name of a new object is taken. */
export const isAlreadyExists = (error: unknown): boolean =>
  error instanceof ApiError && error.reason === 'AlreadyExists';
/** A 403, from authorization or from admission. */
export const isForbidden = (error: unknown): boolean => error instanceof ApiError && error.code === 403;
export const isExpired = (error: unknown): boolean => error instanceof ApiError && error.code === 410;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** A resource as errors name it: `deployments.apps`. */
export interface GroupResource {
  group: string;
  resource: string;
}

const qualified = (name: string, group: string) => (group ? `${name}.${group}` : name);
const named = ({ group, resource }: GroupResource, name: string) =>
  `${qualified(resource, group)} ${JSON.stringify(name)}`;
const about = ({ group, resource }: GroupResource, name: string): StatusDetails => ({
  name: name || undefined,
  group: group || undefined,
  kind: resource || undefined,
});

export function notFound(what: GroupResource, name: string): ApiError {
  return new ApiError(404, 'NotFound', `${named(what, name)} not found`, about(what, name));
}

export function alreadyExists(what: GroupResource, name: string): ApiError {
  return new ApiError(409, 'AlreadyExists', `${named(what, name)} already exists`, about(what, name));
}

export function conflict(what: GroupResource, name: string, why: string): ApiError {
  const message = `Operation cannot be fulfilled on ${named(what, name)}: ${why}`;
  return new ApiError(409, 'Conflict', message, about(what, name));
}

export function forbidden(what: GroupResource, name: string, why: string): ApiError {
  const subject = name ? named(what, name) : qualified(what.resource, what.group);
  return new ApiError(
    403,
    'Forbidden',
    subject ? `${subject} is forbidden: ${why}` : `forbidden: ${why}`,
    about(what, name),
  );
}

export function invalid(
  { group, kind }: { group: string; kind: string },
  name: string,
  errors: FieldError[],
): ApiError {
  const lines = [...new Set(errors.map(({ field, message }) => `${field}: ${message}`))];
  const all = lines.length === 1 ? lines[0] : `[${lines.join(', ')}]`;
  const message = `${qualified(kind, group)} ${JSON.stringify(name)} is invalid: ${all}`;
  return new ApiError(422, 'Invalid', message, { ...about({ group, resource: kind }, name), causes: errors });
}

export const badRequest = (message: string): ApiError => new ApiError(400, 'BadRequest', message);
export const unauthorized = (): ApiError => new ApiError(401, 'Unauthorized', 'Unauthorized');
export const methodNotAllowed = (message: string): ApiError => new ApiError(405, 'MethodNotAllowed', message);
export const notAcceptable = (message: string): ApiError => new ApiError(406, 'NotAcceptable', message);
export const expired = (message: string): ApiError => new ApiError(410, 'Expired', message);
export const unsupportedMediaType = (message: string): ApiError => new ApiError(415, 'UnsupportedMediaType', message);
export const serviceUnavailable = (message: string): ApiError => new ApiError(503, 'ServiceUnavailable', message);

export function tooLarge(message: string): ApiError {
  return new ApiError(413, 'RequestEntityTooLarge', `Request entity too large: ${message}`);
}

export function tooManyRequests(message: string, retryAfterSeconds: number): ApiError {
  return new ApiError(429, 'TooManyRequests', message, { retryAfterSeconds });
}

export function internalError(message: string): ApiError {
  return new ApiError(500, 'InternalError', `Internal error occurred: ${message}`, { causes: [{ message }] });
}

export function timeout(message: string, retryAfterSeconds?: number): ApiError {
  return new ApiError(504, 'Timeout', `Timeout: ${message}`, { retryAfterSeconds });
}

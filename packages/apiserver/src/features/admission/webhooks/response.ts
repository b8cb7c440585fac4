import { ApiError, isPlainObject, type StatusDetails } from '@coracle/api';
import { parseJsonText } from '@coracle/schema';

/** The `response` of an AdmissionReview. */
export interface WebhookResponse {
  /** Absent if the request is allowed. */
  readonly denial: ApiError | undefined;
  /** A JSON Patch. */
  readonly patch: unknown[];
  readonly warnings: string[];
  readonly auditAnnotations: [key: string, value: string][];
}

interface Expected {
  readonly webhook: string;
  readonly apiVersion: string;
  readonly uid: string;
  readonly mayPatch: boolean;
}

const isString = (value: unknown): value is string => typeof value === 'string';

/** Throws if the answer is not a response to the review that was sent. */
export function readResponse(answer: unknown, { webhook, apiVersion, uid, mayPatch }: Expected): WebhookResponse {
  if (!isPlainObject(answer) || !isPlainObject(answer.response)) throw new Error('webhook response was absent');
  if (answer.apiVersion !== apiVersion || answer.kind !== 'AdmissionReview') {
    throw new Error(
      `expected webhook response of ${apiVersion}, Kind=AdmissionReview, got ${answer.apiVersion}, Kind=${answer.kind}`,
    );
  }
  const { response } = answer;
  if (response.uid !== uid) throw new Error(`expected response.uid="${uid}", got "${response.uid ?? ''}"`);
  if (response.patch && !mayPatch) throw new Error('validating webhook may not return response.patch');
  const annotations = isPlainObject(response.auditAnnotations) ? Object.entries(response.auditAnnotations) : [];
  return {
    denial:
      response.allowed === true ? undefined : denialOf(webhook, isPlainObject(response.status) ? response.status : {}),
    patch: response.patch ? readPatch(response) : [],
    warnings: Array.isArray(response.warnings) ? response.warnings.filter(isString) : [],
    auditAnnotations: annotations.filter((entry): entry is [string, string] => isString(entry[1])),
  };
}

function readPatch({ patch, patchType }: Record<string, unknown>): unknown[] {
  if (patchType !== 'JSONPatch')
    throw new Error('webhook returned response.patch, but response.patchType is not JSONPatch');
  const operations = isString(patch) ? (parseJsonText(Buffer.from(patch, 'base64').toString()).value ?? []) : undefined;
  if (!Array.isArray(operations)) throw new Error('response.patch is not a JSON array in base64');
  return operations;
}

function denialOf(webhook: string, { code, reason, message, details }: Record<string, unknown>): ApiError {
  const why = [message, reason].find((text) => text && isString(text));
  const text = `admission webhook "${webhook}" denied the request${why ? `: ${why}` : ' without explanation'}`;
  const isErrorCode = typeof code === 'number' && Number.isInteger(code) && code >= 400 && code <= 599;
  return new ApiError(isErrorCode ? code : 400, isString(reason) ? reason : '', text, detailsOf(details));
}

function detailsOf(details: unknown): StatusDetails | undefined {
  if (!isPlainObject(details)) return undefined;
  const text = (value: unknown) => (isString(value) ? value : undefined);
  const causes = Array.isArray(details.causes) ? details.causes.filter(isPlainObject) : undefined;
  return {
    name: text(details.name),
    group: text(details.group),
    kind: text(details.kind),
    causes: causes?.map((cause) => ({
      reason: text(cause.reason),
      message: text(cause.message),
      field: text(cause.field),
    })),
  };
}

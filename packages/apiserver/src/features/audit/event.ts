import { isPlainObject, microTimestamp, parseJson } from '@coracle/api';
import type { Attributes } from '@coracle/api/access';
import type { ApiRequest, Reply } from '../../core/request/request.ts';
import type { AuditRule, AuditStage } from './policy.ts';

/** Parsing a larger answer only to log it would hold up every other request. */
const MAX_LOGGED_BYTES = 4 * 1024 * 1024;

function carriesSecrets({ group, resource, subresource }: Attributes): boolean {
  if (group === 'authentication.k8s.io') return resource === 'tokenreviews';
  return group === '' && (resource === 'secrets' || subresource === 'token');
}

/** An `audit.k8s.io/v1` Event. Whatever the policy says, a request that carries secrets is logged as metadata. */
export function auditEvent(request: ApiRequest, rule: AuditRule, stage: AuditStage, sent?: unknown): object {
  const { attributes, incoming, impersonator, user } = request;
  const isSecret = carriesSecrets(attributes);
  const level = isSecret ? 'Metadata' : rule.level;
  const isAnswered = stage !== 'RequestReceived';
  const shown = (body: unknown) => (rule.omitManagedFields ? withoutManagedFields(body) : body);
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level,
    auditID: request.id,
    stage,
    requestURI: incoming.url,
    verb: attributes.verb,
    user: impersonator ?? user,
    impersonatedUser: impersonator && user,
    sourceIPs: [request.socket.remoteAddress?.replace(/^::ffff:/, '') ?? []].flat(),
    userAgent: incoming.headers['user-agent'],
    objectRef: attributes.isResource ? referenceOf(request) : undefined,
    responseStatus: isAnswered ? statusOf(request, isSecret) : undefined,
    requestObject: level === 'Metadata' ? undefined : shown(sent),
    responseObject:
      level === 'RequestResponse' && isAnswered ? shown(request.error?.status ?? bodyOf(request.reply)) : undefined,
    requestReceivedTimestamp: microTimestamp(request.receivedAt),
    stageTimestamp: microTimestamp(),
    annotations: isAnswered ? annotationsOf(request, isSecret) : undefined,
  };
}

function referenceOf({
  attributes: { resource, subresource, namespace, name, group, version },
  objectName,
}: ApiRequest) {
  return {
    resource,
    namespace: namespace || undefined,
    name: name || objectName,
    apiGroup: group || undefined,
    apiVersion: version,
    subresource: subresource || undefined,
  };
}

/** Once a body has been read, an error's message can quote it. */
function statusOf({ error, reply, response, isUpgrade, stage }: ApiRequest, isSecret: boolean): object {
  if (!error) return { metadata: {}, code: reply ? (reply.status ?? 200) : isUpgrade ? 101 : response.statusCode };
  const { code, reason, message, details } = error;
  const mayQuote = isSecret && !['authentication', 'fairness', 'authorization'].includes(stage);
  return { metadata: {}, status: 'Failure', ...(!mayQuote && { message, details }), reason, code };
}

/** Webhooks and policies write annotations of their own, and can put anything in them. */
function annotationsOf({ annotations, error }: ApiRequest, isSecret: boolean): object {
  const isOurs = ([key]: [string, string]) =>
    /^(authorization\.k8s\.io|authentication\.kubernetes\.io|admission\.coracle\.dev)\//.test(key);
  const failure = error?.code === 401 && typeof error.cause === 'string' ? error.cause : undefined;
  const kept = isSecret ? Object.fromEntries(Object.entries(annotations).filter(isOurs)) : annotations;
  return { ...kept, 'authentication.coracle.dev/failure': failure };
}

function bodyOf(reply: Reply | undefined): unknown {
  if (!reply || !(reply.contentType ?? 'application/json').startsWith('application/json')) return undefined;
  const { body } = reply;
  if (typeof body !== 'string' && !Buffer.isBuffer(body)) return body;
  return body.length > 0 && body.length <= MAX_LOGGED_BYTES ? parseJson(body.toString()) : undefined;
}

function withoutManagedFields(body: unknown): unknown {
  if (!isPlainObject(body)) return body;
  if (Array.isArray(body.items)) return { ...body, items: body.items.map(withoutManagedFields) };
  return isPlainObject(body.metadata) ? { ...body, metadata: { ...body.metadata, managedFields: undefined } } : body;
}

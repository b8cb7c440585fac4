// The first five steps: what stopped a request before anything was stored.
import { X509Certificate } from 'node:crypto';
import type { ApiError, Gate, RefusedRequest } from '@coracle/api';
import type { Connection } from '@coracle/client';
import { command, type Finding, kubectl, lines } from '../diagnosis.ts';
import { groupOf, type Subject } from '../subject.ts';

const DENIAL = /User "(.*?)" cannot (\w+) resource "([^"/]*)\/?([^"]*)" in API group "([^"]*)"/;

const MISSING_ACCOUNT = /serviceaccount "([^"]+)" not found/;

const ADMITTERS = [
  { pattern: /(?:admission|failed calling) webhook "([^"]+)"/, reason: 'Webhook', noun: 'the webhook' },
  { pattern: /ValidatingAdmissionPolicy '([^']+)'/, reason: 'Policy', noun: 'the policy' },
  { pattern: /(?:exceeded|failed) quota: ([^\s,:]+)/, reason: 'Quota', noun: 'the quota' },
  { pattern: /violates PodSecurity "([^"]+)"/, reason: 'PodSecurity', noun: 'the Pod Security level' },
];

/** From its words alone, which is all that a condition, an Event or another Kubernetes gives. */
export function gateOf(message: string, code?: number): Gate {
  if (code === 401) return 'authentication';
  if (ADMITTERS.some(({ pattern }) => pattern.test(message))) return 'admission';
  if (DENIAL.test(message)) return 'authorization';
  if (code === 400 || code === 422 || / is invalid: /.test(message)) return 'validation';
  return code === 409 || code === 429 || (code ?? 0) >= 500 ? 'storage' : 'admission';
}

/** An exec or a port-forward is a create to RBAC, but asks nothing of the object. */
export const isChange = ({ verb, subresource }: RefusedRequest): boolean =>
  !/^(get|list|watch)$/.test(verb) && !/^(exec|attach|portforward|proxy|token)$/.test(subresource);

/** A refusal that this program has met itself, in the form that the journal gives to others'. */
export function refusalOf(error: ApiError, verb: string, { resource, namespace, name }: Subject): RefusedRequest {
  const [, user = '', deniedVerb, deniedResource, subresource = '', group] = DENIAL.exec(error.message) ?? [];
  return {
    time: Date.now(),
    count: 1,
    gate: gateOf(error.message, error.code),
    user,
    isOwn: true,
    verb: deniedVerb ?? verb,
    isApply: verb === 'patch' && /^(patch|create)$/.test(deniedVerb ?? ''),
    group: group ?? groupOf(resource),
    resource: deniedResource ?? resource.plural,
    subresource,
    namespace,
    name,
    code: error.code,
    reason: error.reason,
    message: error.message,
    causes: (error.details?.causes ?? []).map(({ field = '', message = '' }) => ({ field, message })),
  };
}

export function explainRefusal(refusal: RefusedRequest): Finding {
  const { gate: step, reason, message, namespace } = refusal;
  const finding: Finding = { step, isStuck: true, reason, message };
  if (step === 'admission') return explainAdmission(message, namespace, refusal.by);
  if (step === 'authorization') return DENIAL.test(message) ? { ...finding, ...smallestRole(refusal) } : finding;
  if (step === 'authentication') {
    return {
      ...finding,
      message: `The API server did not accept the credentials: ${message}`,
      commands: [kubectl('', 'auth', 'whoami')],
    };
  }
  if (step === 'validation') return { ...finding, ...brokenRules(refusal) };
  if (refusal.code === 409) {
    return {
      ...finding,
      commands: [
        kubectl(namespace, 'get', `${refusal.resource}/${refusal.name}`, '-o', 'yaml', '--show-managed-fields'),
      ],
    };
  }
  return {
    ...finding,
    reason: refusal.code === 429 ? reason : 'StorageUnavailable',
    commands: [kubectl('', 'get', '--raw', '/readyz?verbose'), command('coracle', 'status')],
  };
}

export function explainAdmission(message: string, namespace: string, by?: string): Finding {
  const admitter = ADMITTERS.find(({ pattern }) => pattern.test(message));
  const name = admitter?.pattern.exec(message)?.[1] ?? '';
  const commands: Record<string, string[]> = {
    Webhook: [kubectl('', 'get', 'validatingwebhookconfigurations,mutatingwebhookconfigurations')],
    Policy: [kubectl('', 'get', 'validatingadmissionpolicy', name, '-o', 'yaml')],
    Quota: [kubectl(namespace, 'describe', 'resourcequota', name)],
    PodSecurity: [kubectl('', 'get', 'namespace', namespace, '--show-labels')],
  };
  return {
    step: 'admission',
    isStuck: true,
    isFinal: admitter?.reason === 'PodSecurity',
    reason: admitter?.reason ?? 'Refused',
    cause: admitter
      ? { summary: `${admitter.noun} ${name} refuses`, isClusterWide: /^(Webhook|Policy)$/.test(admitter.reason) }
      : missingAccount(message),
    message: `Refused by ${admitter ? `${admitter.noun} ${name}` : (by ?? 'admission')}: ${message}`,
    commands: commands[admitter?.reason ?? ''] ?? [builtInRemedy(message, namespace)],
  };
}

function missingAccount(message: string): Finding['cause'] {
  const account = MISSING_ACCOUNT.exec(message)?.[1];
  return account ? { summary: `serviceaccount/${account} is missing` } : undefined;
}

function builtInRemedy(message: string, namespace: string): string {
  const account = MISSING_ACCOUNT.exec(message)?.[1];
  if (account) return kubectl(namespace, 'create', 'serviceaccount', account);
  if (/^namespaces "[^"]+" not found/.test(message)) return kubectl('', 'create', 'namespace', namespace);
  if (/being terminated/.test(message)) return command('coracle', 'why', `namespace/${namespace}`);
  if (/PriorityClass/.test(message)) return kubectl('', 'get', 'priorityclasses');
  if (/RuntimeClass/.test(message)) return kubectl('', 'get', 'runtimeclasses');
  // This shows its LimitRanges too.
  return kubectl('', 'describe', 'namespace', namespace || 'default');
}

function brokenRules({ causes, resource }: RefusedRequest): Partial<Finding> {
  const fields = causes.filter(({ field }) => field);
  const path = fields[0]?.field.replace(/\[[^\]]*\]/g, '');
  return {
    evidence:
      fields.length > 1
        ? [
            {
              title: 'Broken rules',
              columns: ['FIELD', 'RULE'],
              rows: fields.map(({ field, message }) => [field, message]),
            },
          ]
        : [],
    commands: [kubectl('', 'explain', path ? `${resource}.${path}` : resource)],
  };
}

function smallestRole(refusal: RefusedRequest): Partial<Finding> {
  const { user, verb, group, resource, subresource, namespace, name, isApply } = refusal;
  const verbs = isApply && !subresource ? ['create', 'patch'] : [verb];
  const kind = namespace ? 'role' : 'clusterrole';
  const part = subresource ? `/${subresource}` : '';
  // RBAC cannot narrow a create to one name.
  const only = name && (verb !== 'create' || subresource || isApply) ? name : undefined;
  // With the user in its name, the Role is not one that was made for somebody else before.
  const roleName = [
    verb,
    resource,
    subresource,
    only,
    user
      .toLowerCase()
      .replace(/^system:serviceaccount:/, '')
      .replace(/[^a-z0-9]+/g, '-'),
  ]
    .filter(Boolean)
    .join('-');
  const account = /^system:serviceaccount:(.+:.+)$/.exec(user)?.[1];
  const rule = [
    `- apiGroups: ${JSON.stringify([group])}`,
    `  resources: ${JSON.stringify([resource + part])}`,
    ...(only ? [`  resourceNames: ${JSON.stringify([only])}`] : []),
    `  verbs: ${JSON.stringify(verbs)}`,
  ];
  const flags = [
    `--verb=${verbs.join()}`,
    `--resource=${resource}${group && `.${group}`}${part}`,
    ...(only ? [`--resource-name=${only}`] : []),
  ];
  const holder = account ? `--serviceaccount=${account}` : `--user=${user}`;
  return {
    cause: { summary: `${user} may not ${verb} ${resource}${part}` },
    evidence: lines(`The smallest ${namespace ? 'Role' : 'ClusterRole'} that would allow it`, rule),
    commands: [
      kubectl(namespace, 'create', kind, roleName, ...flags),
      kubectl(namespace, 'create', `${kind}binding`, roleName, `--${kind}=${roleName}`, holder),
    ],
  };
}

/** A 401 gives no reason, so the credentials are examined here. */
export async function explainCredentials({ cert, token }: Connection, now: number): Promise<Finding> {
  const [reason, message] = cert ? faultOfCertificate(cert, now) : faultOfToken(await token?.(), now);
  return {
    step: 'authentication',
    isStuck: true,
    reason,
    message,
    commands: [kubectl('', 'config', 'view', '--minify'), 'coracle user add NAME'],
  };
}

function faultOfCertificate(pem: string | Buffer, now: number): [string, string] {
  const { subject, issuer, validFrom, validTo } = new X509Certificate(pem);
  const it = `Your client certificate (${subject.replaceAll('\n', ', ')})`;
  if (Date.parse(validTo) < now) return ['CertificateExpired', `${it} expired at ${new Date(validTo).toISOString()}.`];
  if (Date.parse(validFrom) > now)
    return ['CertificateNotYetValid', `${it} is not valid until ${new Date(validFrom).toISOString()}.`];
  return [
    'CertificateNotTrusted',
    `${it} is signed by ${issuer.replaceAll('\n', ', ')}, which this cluster does not trust.`,
  ];
}

function faultOfToken(token: string | undefined, now: number): [string, string] {
  if (!token) return ['NoCredentials', 'Your kubeconfig holds neither a client certificate nor a token.'];
  const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
  const expiry = Number(/"exp":\s*(\d{1,12})\b/.exec(claims)?.[1]) * 1000;
  if (expiry < now) return ['TokenExpired', `Your token expired at ${new Date(expiry).toISOString()}.`];
  return ['BadToken', "The API server does not accept your token: it is mistyped, revoked or another cluster's."];
}

// The flags of kube-apiserver that Coracle honours. Any other is refused, since a test that asks for a setting and
// does not get it may pass for the wrong reason.
import { gateDefault } from './feature-gates.ts';
import { type GoFlag, parseBoolean } from './go-flags.ts';

export interface KnownFlag extends GoFlag {
  /** Coracle's API server has a flag of this name and meaning. */
  readonly isPassedOn?: boolean;
  /** Its values add up. Of any other flag's, the last one wins. */
  readonly isList?: boolean;
  /** Throws for a value that cannot be honoured. A list's items come one by one. */
  readonly check?: (value: string) => void;
  /** For `--help`. */
  readonly note?: string;
}

const each = (names: string, flag: KnownFlag) =>
  names
    .trim()
    .split(/\s+/)
    .map((name) => [name, flag] as const);

/** A setting that Coracle does not have a choice of. */
const only = (...values: string[]): KnownFlag => ({
  note: `only ${values.join(' or ')}`,
  check(value) {
    if (!values.includes(value)) throw new Error(`Coracle cannot honour ${value}, only ${values.join(' or ')}`);
  },
});
const always = (value: boolean): KnownFlag => ({ ...only(String(value)), isSwitch: true });

const count: KnownFlag = {
  check(value) {
    if (!/^\d{1,9}$/.test(value)) throw new Error(`${JSON.stringify(value)} is not a whole number`);
  },
};

function checkGate(setting: string): void {
  const [name = '', value = ''] = setting.replace(/^kube:/, '').split(/\s*=\s*/);
  const usual = name === 'AllAlpha' ? false : gateDefault(name);
  if (usual === undefined) throw new Error(`${name} is not a gate of Kubernetes 1.34 that Coracle knows`);
  if (value === '') throw new Error(`${name} needs =true or =false`);
  if (parseBoolean(value) !== usual) throw new Error(`Coracle cannot honour ${setting}, only ${name}=${usual}`);
}

function checkApi(setting: string): void {
  const [api = '', value] = setting.split(/\s*=\s*/);
  const isStable = /^api\/ga$|(^|\/)v\d+(\/|$)/.test(api);
  const isEarly = /^api\/(alpha|beta)$|\/v\d+(alpha|beta)\d+(\/|$)/.test(api);
  if (parseBoolean(value || 'true') ? isStable : isEarly) return;
  throw new Error(`Coracle cannot honour ${setting}: it serves every stable API, and no alpha or beta one`);
}

function checkInsecurePort(port: string): void {
  if (port === '0') return;
  throw new Error('like Kubernetes since 1.20, Coracle serves only HTTPS. Use controller-runtime 0.9 or newer.');
}

export const knownFlags = new Map<string, KnownFlag>([
  ...each(
    `advertise-address audit-log-maxsize audit-log-path audit-policy-file bind-address client-ca-file
    default-not-ready-toleration-seconds default-unreachable-toleration-seconds encryption-provider-config
    endpoint-reconciler-type etcd-cafile etcd-certfile etcd-keyfile kubelet-certificate-authority
    kubelet-client-certificate kubelet-client-key proxy-client-cert-file proxy-client-key-file
    requestheader-client-ca-file secure-port service-account-signing-key-file service-cluster-ip-range
    service-node-port-range tls-cert-file tls-private-key-file token-auth-file`,
    { isPassedOn: true },
  ),
  ...each(
    `api-audiences authorization-mode disable-admission-plugins enable-admission-plugins etcd-servers
    service-account-issuer service-account-key-file`,
    { isPassedOn: true, isList: true },
  ),
  ...each('allow-privileged anonymous-auth', { isPassedOn: true, isSwitch: true }),

  ...each('audit-log-maxbackup max-mutating-requests-inflight max-requests-inflight v', count),
  ['cert-dir', { note: 'holds apiserver.crt and apiserver.key, which are made if missing' }],
  ['feature-gates', { isList: true, check: checkGate, note: 'each only at its default in Kubernetes 1.34' }],
  ['runtime-config', { isList: true, check: checkApi, note: 'stable APIs only on, alpha and beta ones only off' }],
  ['insecure-port', { check: checkInsecurePort }],

  ...each(
    `enable-aggregator-routing enable-bootstrap-token-auth enable-garbage-collector enable-priority-and-fairness
    service-account-lookup watch-cache`,
    always(true),
  ),
  ...each('audit-log-compress contention-profiling profiling', always(false)),
  ['audit-log-format', only('json')],
  ['audit-log-maxage', only('0')],
  ['audit-log-mode', only('batch', 'blocking')],
  ['audit-log-version', only('audit.k8s.io/v1')],
  ['logging-format', only('json')],
  ['shutdown-delay-duration', only('0', '0s')],
  ['storage-backend', only('etcd3')],
  ['storage-media-type', only('application/json')],

  ['controllers', { isSwitch: true, note: "Coracle's own: also run the controllers and the scheduler" }],
  ['simulated-nodes', { ...count, note: "Coracle's own: with --controllers, how many nodes (default: 1)" }],
  ['event-ttl', { note: 'only with --controllers, since a controller expires Events' }],
]);

/** envtest passes `--insecure-port` if a line here starts with it. */
export function helpText(): string {
  const lines = [...knownFlags]
    .filter(([name]) => name !== 'insecure-port')
    .map(([name, { note = '' }]) => `      --${name.padEnd(42)}${note}`.trimEnd());
  return [
    "Coracle's API server, for envtest. These flags mean what they do in Kubernetes, and any other is refused.",
    '',
    'Usage:\n  kube-apiserver [flags]',
    '',
    'Flags:',
    ...lines.sort(),
  ].join('\n');
}

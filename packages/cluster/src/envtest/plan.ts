// From kube-apiserver's command line to what Coracle runs. Where a flag is absent, upstream's default holds.
import { messageOf } from '@coracle/api';
import { parseBoolean, readGoFlags } from './go-flags.ts';
import { type KnownFlag, knownFlags } from './known-flags.ts';
import { MAX_SIMULATED_NODES } from './limits.ts';

export interface ControllerPlan {
  simulatedNodes: number;
  eventTtl: string | undefined;
}

export interface Plan {
  /** The flags of Coracle's API server, by name. */
  server: Record<string, string>;
  certDir: string | undefined;
  controllers: ControllerPlan | undefined;
}

const DEFAULTS = {
  'allow-privileged': 'false',
  'anonymous-auth': 'true',
  'authorization-mode': 'AlwaysAllow',
  'service-cluster-ip-range': '10.0.0.0/24',
  // Upstream listens on every address, which a test has no need of.
  'bind-address': '127.0.0.1',
  'secure-port': '6443',
  // Upstream's API server makes no such Service, and tests count Services and pick addresses by hand.
  'dns-service': 'false',
  // Upstream's limit for a request. `go test` starts many suites at once, and etcd may get no processor for a while.
  'etcd-timeout': '1m',
};

/** Upstream keeps every rotated audit log unless it is given a number. */
const ALL_AUDIT_LOGS = '10000';

const itemsOf = (list = '') => list.split(',').flatMap((item) => item.trim() || []);

function settle({ isList, isSwitch, check }: KnownFlag, values: string[]): string {
  const items = isList ? values.flatMap((value) => itemsOf(value)) : values.slice(-1);
  const settled = isSwitch ? items.map((item) => String(parseBoolean(item))) : items;
  for (const item of settled) check?.(item);
  return settled.join(',');
}

/** One value for each flag. An empty one is as good as none. */
function readSettings(args: readonly string[]): Map<string, string> {
  const settings = new Map<string, string>();
  for (const [name, values] of readGoFlags(args, knownFlags)) {
    try {
      const value = settle(knownFlags.get(name) ?? {}, values);
      if (value !== '') settings.set(name, value);
    } catch (cause) {
      throw new Error(`--${name}: ${messageOf(cause)}`, { cause });
    }
  }
  return settings;
}

function planControllers(settings: Map<string, string>): ControllerPlan | undefined {
  if (settings.get('controllers') !== 'true') {
    if (settings.has('event-ttl'))
      throw new Error('--event-ttl: Events expire only with coracle envtest --controllers');
    if (settings.has('simulated-nodes') && !settings.has('controllers'))
      throw new Error('--simulated-nodes needs --controllers');
    return undefined;
  }
  const simulatedNodes = Number(settings.get('simulated-nodes') ?? 1);
  if (simulatedNodes > MAX_SIMULATED_NODES) throw new Error(`--simulated-nodes can be at most ${MAX_SIMULATED_NODES}`);
  return { simulatedNodes, eventTtl: settings.get('event-ttl') };
}

/** NodeRestriction is on in a cluster of Coracle's, and off in upstream's server unless it is asked for. */
function disabledPlugins(settings: Map<string, string>): string {
  const isWanted = itemsOf(settings.get('enable-admission-plugins')).includes('NodeRestriction');
  return [...itemsOf(settings.get('disable-admission-plugins')), ...(isWanted ? [] : ['NodeRestriction'])].join(',');
}

/** Throws, with the flag's name, if one cannot be honoured. The server itself checks the values that are passed on. */
export function planStart(args: readonly string[]): Plan {
  const settings = readSettings(args);
  const number = (name: string, fallback: number) => Number(settings.get(name) ?? fallback);
  if (settings.get('secure-port') === '0') throw new Error('--secure-port cannot be 0: Coracle serves only HTTPS');
  const server = {
    ...DEFAULTS,
    ...Object.fromEntries([...settings].filter(([name]) => knownFlags.get(name)?.isPassedOn)),
    'disable-admission-plugins': disabledPlugins(settings),
    // With priority and fairness, upstream too uses only their sum.
    'max-requests-inflight': String(
      number('max-requests-inflight', 400) + number('max-mutating-requests-inflight', 200),
    ),
    'audit-log-maxbackup': String(number('audit-log-maxbackup', 0) || ALL_AUDIT_LOGS),
    'log-level': number('v', 0) >= 4 ? 'debug' : 'info',
  };
  return { server, certDir: settings.get('cert-dir'), controllers: planControllers(settings) };
}

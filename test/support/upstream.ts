// Upstream Kubernetes, as the peer that tests and benchmarks compare Coracle with.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { ETCD_TUNING } from '../../packages/cluster/src/parts/control-plane.ts';

export const upstreamVersion = '1.34.3';

const prefix = fileURLToPath(new URL('../../.cache/upstream', import.meta.url));
const packages = [`kubernetes-server=${upstreamVersion}`, `kubernetes-client=${upstreamVersion}`, 'kubernetes-helm'];

/** The path of one of upstream's programs, from the project's own copies or else from PATH. */
export function upstreamProgram(name: string): string | undefined {
  const folders = [join(prefix, 'bin'), ...(process.env.PATH ?? '').split(delimiter)];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** Fetches the programs from conda-forge if one is missing and micromamba is there. Needs the network. */
export function installUpstreamPrograms(): void {
  const wanted = ['kubectl', 'helm', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
  if (wanted.every(upstreamProgram) || !upstreamProgram('micromamba')) return;
  console.log(`Installing ${packages.join(', ')} from conda-forge into ${prefix}`);
  execFileSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...packages], {
    stdio: 'inherit',
  });
}

export interface UpstreamOptions {
  /** Each runs unless it is `false`. */
  controllerManager?: boolean;
  scheduler?: boolean;
  apiServerFlags?: Record<string, string>;
}

export interface Upstream {
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  pids: Record<string, number | undefined>;
  getJson(path: string): Promise<unknown>;
  stop(): Promise<void>;
}

/** Starts upstream's control plane on loopback, with its clients' rate limits lifted. */
export async function startUpstream(options: UpstreamOptions = {}): Promise<Upstream> {
  const dir = mkdtempSync(join(tmpdir(), 'coracle-upstream-'));
  const file = (name: string) => join(dir, name);
  const [port, etcdPort, peerPort] = await freePorts(3);
  const server = `https://127.0.0.1:${port}`;
  const token = writeCredentials(dir, server);
  const children = new Map<string, ChildProcess>();

  const start = (name: string, flags: Record<string, unknown>) => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    children.set(name, startUpstreamProgram(name, args, file(`${name}.log`)));
  };
  const getText = (path: string) => fetchText(server + path, token, readFileSync(file('certs/apiserver.crt')));
  const stop = async () => {
    await Promise.all([...children.values()].map(kill));
    rmSync(dir, { recursive: true, force: true });
  };

  try {
    const [etcd, peer] = [etcdPort, peerPort].map((each) => `http://127.0.0.1:${each}`);
    start('etcd', {
      'data-dir': file('etcd'),
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
      ...ETCD_TUNING,
      'quota-backend-bytes': 8e9,
    });
    await retry(() => fetch(`${etcd}/health`));
    start('kube-apiserver', {
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': port,
      'cert-dir': file('certs'),
      'endpoint-reconciler-type': 'none',
      'token-auth-file': file('tokens.csv'),
      'authorization-mode': 'Node,RBAC',
      'allow-privileged': true,
      'service-cluster-ip-range': '10.96.0.0/16',
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': file('accounts.key'),
      'service-account-signing-key-file': file('accounts.key'),
      ...options.apiServerFlags,
    });
    await retry(() => getText('/readyz'));

    const asClient = {
      kubeconfig: file('kubeconfig'),
      'leader-elect': false,
      'secure-port': 0,
      'kube-api-qps': 10_000,
      'kube-api-burst': 10_000,
    };
    if (options.scheduler !== false) start('kube-scheduler', asClient);
    if (options.controllerManager !== false) {
      start('kube-controller-manager', { ...asClient, 'node-monitor-grace-period': '1h' });
      await retry(() => getText('/api/v1/namespaces/default/serviceaccounts/default'));
    }
  } catch (cause) {
    const logs = [...children.keys()].map((name) => readFileSync(file(`${name}.log`), 'utf8').slice(-1500));
    await stop();
    throw new Error(`upstream Kubernetes did not start:\n${logs.join('\n')}`, { cause });
  }

  return {
    kubeconfig: file('kubeconfig'),
    pids: Object.fromEntries([...children].map(([name, child]) => [name, child.pid])),
    getJson: async (path) => JSON.parse(await getText(path)),
    stop,
  };
}

/** Starts a program with its output in `logFile`. The kernel ends it if this process dies first. */
export function startUpstreamProgram(name: string, args: string[], logFile: string): ChildProcess {
  const program = upstreamProgram(name);
  if (!program) throw new Error(`${name} is not on PATH; install Kubernetes ${upstreamVersion} or micromamba`);
  const log = openSync(logFile, 'a');
  const child = spawn('setpriv', ['--pdeathsig', 'KILL', program, ...args], { stdio: ['ignore', log, log] });
  closeSync(log);
  return child;
}

export async function kill(child: ChildProcess): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

function writeCredentials(dir: string, server: string): string {
  const token = randomBytes(16).toString('hex');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(join(dir, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(join(dir, 'tokens.csv'), `${token},admin,admin,system:masters\n`);
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'upstream',
    clusters: [{ name: 'upstream', cluster: { server, 'certificate-authority': join(dir, 'certs/apiserver.crt') } }],
    users: [{ name: 'admin', user: { token } }],
    contexts: [{ name: 'upstream', context: { cluster: 'upstream', user: 'admin' } }],
  };
  writeFileSync(join(dir, 'kubeconfig'), JSON.stringify(kubeconfig));
  return token;
}

function fetchText(url: string, token: string, ca: Buffer): Promise<string> {
  return new Promise((resolve, reject) => {
    get(url, { ca, headers: { authorization: `Bearer ${token}` } }, (response) => {
      if (response.statusCode === 200) return resolve(text(response));
      response.resume();
      reject(new Error(`GET ${url} answered ${response.statusCode}`));
    }).on('error', reject);
  });
}

async function retry(attempt: () => Promise<unknown>): Promise<void> {
  const deadline = Date.now() + 90_000;
  for (;;) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

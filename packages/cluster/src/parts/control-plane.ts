import { componentCommand } from '../system/installation.ts';
import { isListening } from '../system/ports.ts';
import { versionOf } from '../system/versions.ts';
import { identities } from './credentials/identities.ts';
import { callElection, mayBeCalled, RESTING_TIMINGS } from './etcd-election.ts';
import type { OptionalComponent } from './folder/config.ts';
import { type LocalCluster, replicaNames } from './local-cluster.ts';
import { type Component, toFlags } from './supervisor/component.ts';
import { answersOk } from './supervisor/probe.ts';

/** With these, a ReplicaSet replaces the pods of a dead node within half a minute. Kubernetes' defaults take six. */
const DEAD_NODE_TIMINGS = { gracePeriod: '20s', replicaTolerationSeconds: 4 };

export const ETCD_TUNING = {
  // An idle member's CPU goes to its timers. A lone one elects itself within one election timeout of its start.
  'heartbeat-interval': 100,
  'election-timeout': 500,
  // Writes are durable once they are in the log. This is only how often they are moved on to the database.
  'backend-batch-interval': '1s',
  'enable-grpc-gateway': false,
  'pre-vote': true,
  // etcd keeps this many of the latest writes in memory, and by default a hundred thousand.
  'snapshot-count': 1000,
};

/** A member that is at its quota still answers reads, takes deletes and can be saved. */
export const ETCD_HEALTH_PATH = '/health?exclude=NOSPACE';

/** etcd 3.3, which Ubuntu 22.04 has, refuses these. It does without them. */
const FLAGS_SINCE34 = /^--(backend-batch-interval|enable-grpc-gateway|pre-vote|logger|log-level)=/;

export const peerListener = (member: string) => `${member} peer`;
export const etcdMemberName = (component: string) => component.replace('/', '-');

export function etcdMembership(cluster: LocalCluster, name: string) {
  const peerUrl = (member: string) => `https://127.0.0.1:${cluster.port(peerListener(member))}`;
  const members = replicaNames('etcd', cluster.config.replicas);
  return {
    name: etcdMemberName(name),
    'initial-advertise-peer-urls': peerUrl(name),
    'initial-cluster': members.map((member) => `${etcdMemberName(member)}=${peerUrl(member)}`).join(','),
  };
}

const asEtcdsClient = (cluster: LocalCluster) => cluster.tlsAs('apiserver-to-etcd', identities.apiServerToEtcd);

function etcd(cluster: LocalCluster, name: string): Component {
  const { folder, config, pki } = cluster;
  const url = `https://127.0.0.1:${cluster.port(name)}`;
  const membership = etcdMembership(cluster, name);
  const { certFile, keyFile } = pki.files('etcd');
  const mutualTls = (prefix: string) => ({
    [`${prefix}cert-file`]: certFile,
    [`${prefix}key-file`]: keyFile,
    [`${prefix}trusted-ca-file`]: pki.files('etcd-ca').certFile,
    [`${prefix}client-cert-auth`]: true,
  });
  const flags = toFlags({
    ...membership,
    'data-dir': folder.path('etcd', membership.name),
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': membership['initial-advertise-peer-urls'],
    ...mutualTls(''),
    ...mutualTls('peer-'),
    ...ETCD_TUNING,
    logger: 'zap',
    'log-level': 'warn',
  });
  const version = versionOf('etcd');
  const isOld = version === '3.3';
  const knownFlags = isOld ? flags.filter((flag) => !FLAGS_SINCE34.test(flag)) : flags;
  // 3.3 calls itself unhealthy at its quota, whatever it is asked to leave out.
  const readyPath = isOld ? '/version' : ETCD_HEALTH_PATH;
  // One thread keeps up with one API server, and saves Go waking a second one at every tick.
  const oneThread = config.replicas === 1 && !process.env.GOMAXPROCS ? ['env', 'GOMAXPROCS=1'] : [];
  const given = config.flags.etcd ?? [];
  const isCalled = config.replicas === 1 && mayBeCalled(version, given);
  const election = new AbortController();
  return {
    name,
    command: [...(isCalled ? RESTING_TIMINGS : []), ...oneThread, 'etcd', ...knownFlags, ...given],
    async afterStart() {
      const peerUrl = membership['initial-advertise-peer-urls'];
      if (isCalled) void callElection(peerUrl, await asEtcdsClient(cluster), election.signal);
    },
    afterReady: () => election.abort(),
    prepare: async () => void (await pki.ensure('etcd', identities.etcd([]))),
    isReady: async () => answersOk(url + readyPath, await asEtcdsClient(cluster)),
  };
}

function apiServer(cluster: LocalCluster, name: string): Component {
  const { config, pki, ranges } = cluster;
  const { listen } = config;
  const outerAddress = cluster.hasBridge ? ranges.gateway : listen;
  const serving = listen ? `apiserver-${listen}` : 'apiserver';
  const certificates = {
    [serving]: identities.apiServer([ranges.gateway, ranges.apiService, ...(listen ? [listen] : [])]),
    'apiserver-to-etcd': identities.apiServerToEtcd,
    'apiserver-to-nodes': identities.apiServerToNodes,
    'front-proxy': identities.frontProxy,
  };
  const flags = toFlags({
    'etcd-servers': cluster.urls('etcd').join(','),
    'etcd-cafile': pki.files('etcd-ca').certFile,
    'etcd-certfile': pki.files('apiserver-to-etcd').certFile,
    'etcd-keyfile': pki.files('apiserver-to-etcd').keyFile,
    'bind-address': outerAddress ? `127.0.0.1,${outerAddress}` : '127.0.0.1',
    'advertise-address': outerAddress ?? '127.0.0.1',
    'restore-id': config.restoreId,
    'secure-port': cluster.port(name),
    'tls-cert-file': pki.files(serving).certFile,
    'tls-private-key-file': pki.files(serving).keyFile,
    'client-ca-file': pki.files('ca').certFile,
    'service-account-signing-key-file': pki.serviceAccountKeyFile,
    'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
    'service-cluster-ip-range': ranges.services,
    'replica-toleration-seconds': DEAD_NODE_TIMINGS.replicaTolerationSeconds,
    'kubelet-client-certificate': pki.files('apiserver-to-nodes').certFile,
    'kubelet-client-key': pki.files('apiserver-to-nodes').keyFile,
    'kubelet-certificate-authority': pki.files('ca').certFile,
    'proxy-client-cert-file': pki.files('front-proxy').certFile,
    'proxy-client-key-file': pki.files('front-proxy').keyFile,
    'requestheader-client-ca-file': pki.files('front-proxy-ca').certFile,
  });
  return {
    name,
    command: componentCommand('apiserver', ...flags, ...(config.flags.apiserver ?? [])),
    hasStartLine: true,
    loadsEarly: true,
    async prepare() {
      pki.ensureServiceAccountKey();
      await Promise.all(Object.entries(certificates).map(([pairName, identity]) => pki.ensure(pairName, identity)));
      // This also lets the folder's owner ask etcd how it is.
      await asEtcdsClient(cluster);
    },
    // Asking whether it listens costs a tenth of a request, and a server that is starting needs the processor.
    isReady: async () =>
      (await isListening({ host: '127.0.0.1', port: cluster.port(name) })) &&
      answersOk(`https://127.0.0.1:${cluster.port(name)}/readyz`, await cluster.asAdmin()),
  };
}

function controllerManagerFlags({ ranges, pki }: LocalCluster): string[] {
  return toFlags({
    'cluster-cidr': ranges.pods,
    'node-cidr-mask-size': 24,
    'service-cluster-ip-range': ranges.services,
    'load-balancer-range': ranges.loadBalancers,
    'root-ca-file': pki.files('ca').certFile,
    'cluster-signing-cert-file': pki.files('ca').certFile,
    'cluster-signing-key-file': pki.files('ca').keyFile,
    'node-monitor-grace-period': DEAD_NODE_TIMINGS.gracePeriod,
  });
}

/** The controller manager or the scheduler: a client of the API, of which one replica leads. */
function elected(cluster: LocalCluster, kind: OptionalComponent, name: string): Component {
  const kubeconfig = cluster.folder.path('pki', `${kind}.kubeconfig`);
  const health = `127.0.0.1:${cluster.port(name)}`;
  // The same identity after a restart lets the process take its lease back without waiting for it to run out.
  const shared = toFlags({ kubeconfig, 'health-address': health, 'leader-elect-identity': name.replace('/', '-') });
  // Without a standby, frequent renewals would only be most of an idle cluster's work.
  if (cluster.config.replicas === 1) shared.push('--leader-elect-lease-duration=60s');
  const [identity, own] =
    kind === 'scheduler' ? [identities.scheduler, []] : [identities.controllerManager, controllerManagerFlags(cluster)];
  return {
    name,
    command: componentCommand(kind, ...shared, ...own, ...(cluster.config.flags[kind] ?? [])),
    hasStartLine: true,
    givesWay: true,
    prepare: () => cluster.writeKubeconfig(kubeconfig, kind, identity),
    isReady: () => answersOk(`http://${health}/readyz`),
  };
}

export const OPTIONAL_COMPONENTS: readonly OptionalComponent[] = ['controller-manager', 'scheduler'];

/** The processes of the control plane, each after those it depends on. */
export function controlPlane(cluster: LocalCluster): Component[] {
  const { replicas, without } = cluster.config;
  return [
    ...replicaNames('etcd', replicas).map((name) => etcd(cluster, name)),
    ...replicaNames('apiserver', replicas).map((name) => apiServer(cluster, name)),
    ...OPTIONAL_COMPONENTS.filter((kind) => !without.includes(kind)).flatMap((kind) =>
      replicaNames(kind, replicas).map((name) => elected(cluster, kind, name)),
    ),
  ];
}

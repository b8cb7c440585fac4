// The controllers, the scheduler and the simulated nodes of `coracle envtest --controllers`. envtest knows of one
// process, and may end it with SIGKILL. So they are threads of that process, and nothing can outlive it.
import { X509Certificate } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { cidrsOverlap, messageOf, type Node, tryParseCidr } from '@coracle/api';
import { MASTERS } from '@coracle/api/access';
import { createAuthority, createSigner } from '../parts/credentials/certificates.ts';
import { type Identity, identities, type KeyPair } from '../parts/credentials/identities.ts';
import { buildKubeconfig } from '../parts/credentials/kubeconfig.ts';
import { rangesOf } from '../parts/folder/ranges.ts';
import { simulatedNodeNames } from '../parts/nodes/simulated.ts';
import { toFlags } from '../parts/supervisor/component.ts';
import { answersOk, ask } from '../parts/supervisor/probe.ts';
import { writePrivate } from '../system/files.ts';
import { installationRoot } from '../system/installation.ts';
import { pickPort } from '../system/ports.ts';
import type { ControllerPlan, Plan } from './plan.ts';

export interface Companions {
  /** What the API server needs in order to trust them. */
  serverFlags: Record<string, string>;
  /** Whether all have started. */
  isReady(): Promise<boolean>;
}

function readFlagFile(server: Plan['server'], flag: string): string {
  try {
    return server[flag] ? readFileSync(server[flag], 'utf8') : '';
  } catch (cause) {
    throw new Error(`--${flag}: ${messageOf(cause)}`, { cause });
  }
}

/** envtest keeps its authorities to itself, so the server's own certificate is what there is to trust. */
function trustedServer(server: Plan['server']) {
  const certificates = readFlagFile(server, 'tls-cert-file').match(/-----BEGIN CERTIFICATE-----[^-]*-----END.*/g);
  if (!certificates) throw new Error('--tls-cert-file: expected a certificate in PEM form');
  const address = server['bind-address']?.replace(/^0\.0\.0\.0$/, '127.0.0.1') ?? '';
  const certificate = new X509Certificate(certificates[0]);
  const name = /DNS:([^,]+)/.exec(certificate.subjectAltName ?? '')?.[1]?.replace('*', 'any');
  return {
    servers: [`https://${address}:${server['secure-port']}`],
    serverName: certificate.checkIP(address) ? undefined : name,
    authorityCert: `${certificates.join('\n')}\n`,
  };
}

/** Ranges for pods and load balancers that keep clear of the Services' range, which the test chose. */
function addressFlags(services = '') {
  const taken = tryParseCidr(services);
  const usual = tryParseCidr('10.16.0.0/12');
  const ranges = rangesOf(taken && usual && cidrsOverlap(taken, usual) ? '100.64.0.0/12' : '10.16.0.0/12');
  const fitsLoadBalancers = (taken?.prefixLength ?? 0) >= 16;
  return {
    'cluster-cidr': ranges.pods,
    'service-cluster-ip-range': services,
    'load-balancer-range': fitsLoadBalancers ? ranges.loadBalancers : undefined,
  };
}

function writeAuthority(folder: string, { cert, key }: KeyPair) {
  const files = { certFile: join(folder, 'ca.crt'), keyFile: join(folder, 'ca.key') };
  writePrivate(files.certFile, cert);
  writePrivate(files.keyFile, key);
  return files;
}

/** Starts one, and returns the question of whether it is ready. Its end is the end of the process. */
async function startThread(name: string, flags: string[]): Promise<() => Promise<boolean>> {
  const health = `127.0.0.1:${await pickPort()}`;
  const argv = [name, ...flags, `--health-address=${health}`];
  const thread = new Worker(join(installationRoot(), 'bin/coracle.js'), { argv });
  const fail = (why: string) => {
    console.error(`error: the ${name} ${why}`);
    process.exit(1);
  };
  const onExit = (code: number) => fail(`ended with ${code}`);
  thread.on('error', (error) => fail(`failed: ${messageOf(error)}`)).on('exit', onExit);
  // Signals reach only the main thread. The server stops sooner without these clients.
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => void thread.off('exit', onExit).terminate());
  return () => answersOk(`http://${health}/readyz`);
}

/** Whether the controllers have found the nodes ready, and lifted the taint that a new node has. */
async function takePods(names: string[], server: ReturnType<typeof trustedServer>, admin: KeyPair): Promise<boolean> {
  const tls = { ...admin, ca: server.authorityCert, allowPartialTrustChain: true, servername: server.serverName };
  const answer = await ask(`${server.servers[0]}/api/v1/nodes`, tls).catch(() => undefined);
  if (answer?.status !== 200) return false;
  const nodes: Node[] = JSON.parse(answer.body).items;
  const isOpen = ({ spec }: Node) => !spec.taints?.some(({ key }) => key === 'node.kubernetes.io/not-ready');
  return names.every((name) => nodes.some((node) => node.metadata.name === name && isOpen(node)));
}

/** They wait for the API server, which is started next. */
export async function startCompanions({ server, certDir }: Plan, plan: ControllerPlan): Promise<Companions> {
  const trusted = trustedServer(server);
  // envtest deletes its folder however this process ends.
  const folder = mkdtempSync(join(certDir ?? tmpdir(), 'coracle-'));
  const removeFiles = () => rmSync(folder, { recursive: true, force: true });
  process.once('exit', removeFiles);

  const authority = createAuthority('coracle-envtest');
  const { certFile, keyFile } = writeAuthority(folder, authority);
  const clientAuthorities = join(folder, 'client-authorities.crt');
  writePrivate(clientAuthorities, `${readFlagFile(server, 'client-ca-file')}\n${authority.cert}`);

  const sign = createSigner(authority);
  function writeKubeconfig(name: string, identity: Identity): string {
    // As masters, they work whichever authorizers the test chose.
    const credentials = sign({ ...identity, groups: [...(identity.groups ?? []), MASTERS] });
    const file = join(folder, `${name}.kubeconfig`);
    const kubeconfig = buildKubeconfig({ name: 'envtest', user: identity.user, credentials, ...trusted });
    for (const { cluster } of kubeconfig.clusters) Object.assign(cluster, { 'tls-server-name': trusted.serverName });
    writePrivate(file, JSON.stringify(kubeconfig));
    return file;
  }

  const nodes = simulatedNodeNames(plan.simulatedNodes);
  for (const node of nodes) writeKubeconfig(`nodes/${node}`, identities.node(node));
  const components = {
    'controller-manager': {
      kubeconfig: writeKubeconfig('controller-manager', identities.controllerManager),
      'leader-elect': false,
      'cluster-signing-cert-file': certFile,
      'cluster-signing-key-file': keyFile,
      'event-ttl': plan.eventTtl,
      ...addressFlags(server['service-cluster-ip-range']),
    },
    scheduler: { kubeconfig: writeKubeconfig('scheduler', identities.scheduler), 'leader-elect': false },
    ...(nodes.length > 0 && { nodeagent: { simulated: join(folder, 'nodes') } }),
  };
  const probes = await Promise.all(
    Object.entries(components).map(([name, flags]) =>
      startThread(name, toFlags({ ...flags, 'log-level': server['log-level'] })),
    ),
  );

  const admin = sign(identities.admin);
  probes.push(() => takePods(nodes, trusted, admin));

  let haveStarted = false;
  return {
    serverFlags: { 'client-ca-file': clientAuthorities },
    async isReady() {
      if (haveStarted) return true;
      for (const isReady of probes) if (!(await isReady())) return false;
      haveStarted = true;
      removeFiles();
      return true;
    },
  };
}

// What the guest's tests have in common. Each file begins and ends with no cluster, and its tests build on each other.
import { expect, inject } from 'vitest';
import { Guest } from './machine.ts';

export const guest = new Guest(inject('guestFolder'));
export const run = (script: string) => guest.run(script);

interface PodOptions {
  node?: string;
  /** Without one, the pod serves a page on port 8080. */
  script?: string;
  limits?: Record<string, string>;
  requests?: Record<string, string>;
  /** Is mounted at /volume. */
  volume?: object;
  restartPolicy?: string;
}

export function pod(
  name: string,
  { node, script, limits, requests, volume, restartPolicy = 'Always' }: PodOptions = {},
) {
  const container = {
    name,
    image: 'localhost/coracle/hello:1',
    command: script && ['sh', '-c', script],
    resources: { limits: { memory: '32Mi', ...limits }, requests },
    securityContext: { runAsUser: 0 },
    volumeMounts: volume && [{ name: 'volume', mountPath: '/volume' }],
  };
  const volumes = volume && [{ name: 'volume', ...volume }];
  const spec = { nodeName: node, restartPolicy, containers: [container], volumes };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, labels: { app: name } }, spec };
}

export function service(name: string) {
  const spec = { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] };
  return { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec };
}

export const install = (packages: string) =>
  `sudo DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends ${packages}`;

/** The command that makes these objects. */
export const create = (...items: object[]) =>
  `kubectl create --validate=false -f - >/dev/null <<'JSON'\n${JSON.stringify({ apiVersion: 'v1', kind: 'List', items })}\nJSON`;

export const untilReady = (...pods: string[]) =>
  `kubectl wait --for=condition=Ready --timeout=120s pod ${pods.join(' ')} >/dev/null`;

/** Two pods that serve pages, `near` on node-1 and `far` on node-2, with a Service for the second. */
export const startNeighbours = () =>
  run(`${create(pod('near', { node: 'node-1' }), pod('far', { node: 'node-2' }), service('far'))}
    ${untilReady('near', 'far')}`);

export async function expectTrafficBetweenPods(): Promise<void> {
  const pages = await run(`
    fromNear() { kubectl exec near -- timeout 5 wget -qO- "$1"; }
    byAddress() { fromNear "http://$(kubectl get pod far -o jsonpath={.status.podIP}):8080/"; }
    eventually byAddress
    eventually fromNear http://far.default.svc.cluster.local/`);
  expect(pages.split('\n')).toEqual(Array(2).fill('Hello from Coracle! This is pod far.'));
}

export async function expectTrafficFromMachine(): Promise<void> {
  const page = await run(
    `eventually curl -fsS -m 5 "http://$(kubectl get service far -o jsonpath={.spec.clusterIP})/"`,
  );
  expect(page).toBe('Hello from Coracle! This is pod far.');
}

/** The last run of a pod that is not restarted, once it has ended. */
export async function lastRunOf(name: string) {
  const status = await run(`
    kubectl wait --for=jsonpath={.status.phase}=Failed --timeout=120s pod/${name} -o jsonpath={.status.containerStatuses[0]}`);
  return JSON.parse(status).state.terminated;
}

/** Asks for twice its limit, once. */
export const glutton = (name: string) =>
  pod(name, { script: 'exec dd if=/dev/zero of=/dev/null bs=64M count=1', restartPolicy: 'Never' });

export const addSwap = `grep -q ^/swap /proc/swaps ||
  sudo sh -ec 'umask 077; fallocate --length 256M /swap; mkswap --quiet /swap; swapon /swap'`;

/** Prints each value once. */
export const listSwapLimitsOfPods = `
  find /sys/fs/cgroup -regex '.*[/-]pod[-_0-9a-f]+\\(.slice\\)?/memory.swap.max' -exec cat {} + | sort --unique`;

/** Prints all that a cluster could leave on the machine. ufw fills its logging chains when it gets its first rule. */
export const listMachineState = `
  ip -brief link | cut -d' ' -f1; ip route
  sudo nft list tables | grep -i coracle || true
  sudo iptables -S | grep -v -e '-A ufw-.*logging'; sudo ufw status verbose; cat /proc/sys/net/ipv4/ip_forward
  systemctl list-units --all --plain --no-legend 'coracle*'
  find /sys/fs/cgroup -name 'coracle*'
  pgrep --list-full --exact 'node|etcd|containerd.*|catatonit|httpd|sleep' || true`;

/** The kernel and systemd take a moment to drop what a stopped process held. */
export async function expectMachineState(expected: string): Promise<void> {
  const state = await run(`expected=$(cat <<'STATE'\n${expected}\nSTATE\n)
    list() { ${listMachineState}; }
    isAsExpected() { state=$(list); [ "$state" = "$expected" ]; }
    eventually isAsExpected || true
    echo "$state"`);
  expect(state).toBe(expected);
}

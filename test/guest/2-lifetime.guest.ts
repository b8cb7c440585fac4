// What a machine puts a cluster through over the weeks.
import { beforeAll, expect, test } from 'vitest';
import {
  create,
  expectTrafficBetweenPods,
  expectTrafficFromMachine,
  guest,
  install,
  lastRunOf,
  pod,
  run,
  startNeighbours,
  untilReady,
} from './steps.ts';

const agentFlags = ['pod-max-pids=40', 'eviction-hard=memory.available<1Gi'];

beforeAll(async () => {
  await run(`npm run setup; coracle up ${agentFlags.map((flag) => `--flag 'nodeagent:${flag}'`).join(' ')}`);
  await startNeighbours();
});

async function expectTraffic() {
  await expectTrafficBetweenPods();
  await expectTrafficFromMachine();
}

test('the cluster and its pods are in a scope of their own, which outlives a logout', async () => {
  const listProcesses = "ps -o pid=,cgroup:200= -p $(pgrep -d, -x 'node|etcd|containerd.*|catatonit|httpd')";
  const processes = await run(listProcesses);
  for (const line of processes.split('\n')) expect(line).toMatch(/ 0::\/system.slice\/coracle-\w+\.scope\//);
  await guest.logOut();
  expect(await run(listProcesses)).toBe(processes);
});

test('traffic outlasts `ufw reload`', async () => {
  await run('sudo ufw reload');
  await expectTraffic();
  await run('coracle doctor');
});

test('limits outlast a reload of systemd', async () => {
  await run('sudo systemctl daemon-reload');
  expect(await run('kubectl exec near -- cat /sys/fs/cgroup/memory.max')).toBe(`${32 * 2 ** 20}`);
});

test('a pod cannot start more processes than the limit', async () => {
  await run(create(pod('forker', { script: 'for i in $(seq 60); do sleep 60 & done', restartPolicy: 'Never' })));
  await lastRunOf('forker');
  expect(await run('kubectl logs forker')).toContain("can't fork");
});

test('when memory runs short, the pod that is furthest over its request is evicted', async () => {
  const hoarder = pod('hoarder', {
    script: 'dd if=/dev/zero of=/volume/hoard bs=1M count=150; sleep 86400',
    limits: { memory: '200Mi' },
    requests: { memory: '1Mi' },
    volume: { emptyDir: { medium: 'Memory' } },
    node: 'node-1',
  });
  // The ballast leaves 75 MiB above the threshold.
  const ballastKib = "$(awk '/^MemAvailable/ { print $2 - (1024 + 75) * 1024 }' /proc/meminfo)";
  const status = await run(`
    sudo mount -t tmpfs -o size=2g ballast /mnt; trap 'sudo umount /mnt' EXIT
    fallocate --length ${ballastKib}KiB /mnt/ballast
    ${create(hoarder)}
    kubectl wait --for=jsonpath={.status.phase}=Failed --timeout=120s pod/hoarder -o jsonpath={.status}`);
  expect(JSON.parse(status)).toMatchObject({ reason: 'Evicted', message: expect.stringContaining('memory') });
  await run(untilReady('near', 'far'));
});

test('after a reboot, up brings the pods back', async () => {
  await guest.reboot();
  expect(await run("pgrep --list-name 'etcd|containerd' || true")).toBe('');
  await run('coracle up');
  await expectTraffic();
});

const listFirewalld = 'sudo firewall-cmd --get-active-zones; sudo ls /etc/firewalld';
let firewalldAtFirst: string;

test('under firewalld traffic flows, also after a reload', async () => {
  await run(`sudo ufw disable; ${install('firewalld')}; sudo systemctl start firewalld`);
  firewalldAtFirst = await run(listFirewalld);
  await run('coracle up');
  await expectTrafficBetweenPods();
  await run('sudo firewall-cmd --reload');
  await expectTraffic();
  await run('coracle doctor');
});

test('down lets a pod finish, and takes back what it opened in both firewalls', async () => {
  const script = "trap 'sleep 1; echo finished >/volume/farewell; exit' TERM; sleep 86400 & wait";
  const volume = { hostPath: { path: '/polite', type: 'DirectoryOrCreate' } };
  await run(`${create(pod('polite', { node: 'node-1', script, volume }))}
    ${untilReady('polite')}
    coracle down`);
  expect(await run('sudo cat ~/.local/state/coracle/default/nodes/node-1/host/polite/farewell')).toBe('finished');
  expect(await run(listFirewalld)).toBe(firewalldAtFirst);
  expect(await run('sudo firewall-cmd --permanent --zone=trusted --list-all; sudo ufw show added')).not.toContain(
    'coracle',
  );
  await run('coracle down --purge; sudo systemctl disable --now firewalld; sudo ufw --force enable');
});

// The guest as one machine of a cluster, with ufw on.
import { beforeAll, describe, expect, test } from 'vitest';
import {
  addSwap,
  create,
  expectMachineState,
  glutton,
  guest,
  lastRunOf,
  listMachineState,
  listSwapLimitsOfPods,
  pod,
  run,
  service,
  untilReady,
} from './steps.ts';

const greeting = 'Hello from Coracle! This is pod web.';
const serveAndFetch = `${create(pod('web'), service('web'))}
  ${untilReady('web')}
  eventually kubectl exec web -- timeout 5 wget -qO- http://web.default.svc.cluster.local/`;

beforeAll(() => run('npm run setup'));

test("set-up leaves a user's own service as it is", async () => {
  const states = await run(`{
    sudo apt-get -qq purge --yes etcd-server
    printf '%s\\n' '[Service]' 'ExecStart=sleep infinity' '[Install]' 'WantedBy=multi-user.target' |
      sudo tee /etc/systemd/system/etcd.service
    sudo systemctl enable --now etcd
    npm run setup; } >/dev/null
    systemctl is-enabled etcd; systemctl is-active etcd
    sudo systemctl --quiet disable --now etcd; sudo rm /etc/systemd/system/etcd.service`);
  expect(states.split('\n')).toEqual(['enabled', 'active']);
});

test('a machine that joins runs pods, outlives a logout, and is as it was after a purge', async () => {
  // The first machine is a network namespace at the other end of a cable.
  await run(`sudo ip netns add first
    sudo ip link add cable up type veth peer name eth0 netns first
    sudo ip address add 192.168.77.2/24 dev cable
    printf '%s\\n' 'link set lo up' 'link set eth0 up' 'address add 192.168.77.1/24 dev eth0' | sudo ip -netns first -batch -`);
  const stateAtFirst = await run(listMachineState);
  const onFirst = `
    there() { sudo nsenter --net=/run/netns/first env CORACLE_DIR=$HOME/first KUBECONFIG=$HOME/first/kubeconfig "$@"; }
    kubectl() { there .cache/bin/kubectl "$@"; }`;

  await run(`${onFirst}
    there node bin/coracle.js up --nodes 0 --listen 192.168.77.1
    coracle join $(there node bin/coracle.js token create | grep -o 'coracle1\\.\\S*')`);
  expect(await run(`${onFirst}\n${serveAndFetch}`)).toBe(greeting);
  await guest.logOut();
  expect(await run(`${onFirst}\nkubectl exec web -- hostname`)).toBe('web');

  await run(`${onFirst}\ncoracle down --purge; there node bin/coracle.js down --purge`);
  await expectMachineState(stateAtFirst);
  await run('sudo ip link delete cable; sudo ip netns delete first');
});

describe("the systemd units, set up as docs/components.md says, with containerd's systemd cgroup driver", () => {
  const units = 'coracle-{etcd,apiserver,controller-manager,scheduler,nodeagent}';
  const runtime = 'plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc';

  test('they run a pod behind a Service', async () => {
    await run(`
      sudo mkdir -p /opt/coracle /etc/coracle /etc/containerd
      sudo cp -r bin dist package.json /opt/coracle/ && sudo ln -s /opt/coracle/bin/coracle.js /usr/local/bin/coracle
      command coracle certs ~/pki --apiserver 10.0.2.15 --node guest=10.0.2.15
      sudo cp -r ~/pki/{etcd,apiserver,controller-manager,scheduler} /etc/coracle/
      sudo cp -r ~/pki/nodes/guest /etc/coracle/nodeagent
      install -D ~/pki/admin/kubeconfig $KUBECONFIG

      printf '%s\\n' '[${runtime}]' 'runtime_type = "io.containerd.runc.v2"' 'options = { SystemdCgroup = true }' |
        cat deploy/containerd.toml - | sudo tee /etc/containerd/config.toml
      sudo systemctl restart containerd
      command coracle image built-in ~/images.tar && sudo ctr --namespace k8s.io images import ~/images.tar
      sudo ufw allow from 10.244.0.0/16 && sudo ufw route allow from 10.244.0.0/16

      sudo cp deploy/systemd/*.service /etc/systemd/system/
      sudo systemctl enable --now ${units}
      eventually kubectl get serviceaccount default`);
    expect(await run(serveAndFetch)).toBe(greeting);
    expect(await run('cat /proc/$(pgrep httpd)/cgroup')).toMatch(/kubepods-pod\w+\.slice/);
  });

  test('every OOM kill reads OOMKilled, and another SIGKILL does not', async () => {
    await run(addSwap);
    const names = ['a', 'b', 'c', 'd'].map((letter) => `glutton-${letter}`);
    await run(create(...names.map(glutton), pod('victim', { script: 'exec sleep 54321', restartPolicy: 'Never' })));
    for (const name of names) expect(await lastRunOf(name)).toMatchObject({ exitCode: 137, reason: 'OOMKilled' });
    await run(`${untilReady('victim')}; sudo kill -KILL $(pgrep --full --exact 'sleep 54321')`);
    expect(await lastRunOf('victim')).toMatchObject({ exitCode: 137, reason: 'Error' });
  });

  test('pods are kept out of swap, also after a reload of systemd', async () => {
    expect(await run(`sudo systemctl daemon-reload; ${listSwapLimitsOfPods}`)).toBe('0');
  });

  test('deleted pods leave no slice and no settings in systemd', async () => {
    const leftovers = await run(`kubectl delete pods --all >/dev/null
      list() { find /run/systemd/system.control /sys/fs/cgroup -name 'kubepods-pod*' 2>/dev/null || true; }
      isClean() { [ -z "$(list)" ]; }
      eventually isClean || list`);
    expect(leftovers).toBe('');
    await run(`sudo systemctl disable --now ${units} containerd
      sudo rm -r /etc/containerd/config.toml /etc/cni/net.d $KUBECONFIG`);
  });
});

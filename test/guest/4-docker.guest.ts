// Docker comes last, since it changes the firewall and loads kernel modules.
import { beforeAll, expect, test } from 'vitest';
import {
  create,
  expectTrafficBetweenPods,
  expectTrafficFromMachine,
  glutton,
  install,
  lastRunOf,
  pod,
  run,
  startNeighbours,
} from './steps.ts';

const image = 'docker.io/library/from-docker:1';

beforeAll(() =>
  run(`npm run setup; ${install('docker.io docker-cli docker-compose')}
    tar -c -C /usr bin/busybox | sudo docker import - ${image}`),
);

async function expectImageToRun() {
  const loaded = pod('loaded', { node: 'node-1', restartPolicy: 'Never' });
  Object.assign(loaded.spec.containers[0] ?? {}, { image, command: ['/bin/busybox', 'echo', 'from Docker'] });
  const log = await run(`${create(loaded)}
    kubectl wait --for=jsonpath={.status.phase}=Succeeded --timeout=120s pod/loaded >/dev/null
    kubectl logs loaded`);
  expect(log).toBe('from Docker');
}

test("a cluster works beside Docker, and runs one of Docker's images", async () => {
  await run(`coracle up; coracle image load ${image}`);
  await expectImageToRun();
  await startNeighbours();
  await expectTrafficBetweenPods();
  await expectTrafficFromMachine();
  await run('coracle down --purge');
});

const compose = 'sudo CORACLE_BASE=base CORACLE_PREBUILT=1 DOCKER_BUILDKIT=0 docker compose';

test('Compose starts a cluster whose pods reach each other', async () => {
  // No registry is in reach, so the base image is the guest's own system, less what is large and not needed.
  const unneeded = [
    'usr/lib/{modules,python3*,apt,udev}',
    'usr/{share,local/lib,libexec/docker}',
    'usr/{bin,sbin}/{docker*,etcdctl,etcdutl}',
  ];
  await run(`cd /
    sudo tar -c $(printf -- '--exclude=%s ' ${unneeded.join(' ')} usr/local/bin/coracle) bin etc lib lib64 sbin usr var/lib/dpkg/status --no-recursion tmp var/run run |
      sudo docker import - base
    cd -
    ${compose} up --wait
    install -D .coracle/kubeconfig $KUBECONFIG
    eventually kubectl get serviceaccount default`);
  await startNeighbours();
  await expectTrafficBetweenPods();
});

test('under Compose, a memory limit holds and a loaded image runs', async () => {
  await run(create(glutton('glutton')));
  expect(await lastRunOf('glutton')).toMatchObject({ exitCode: 137, reason: 'OOMKilled' });
  await run(`sudo docker save ${image} | ${compose} exec -T node-1 load-image`);
  await expectImageToRun();
  await run(`${compose} down --volumes`);
  expect(await run('find . -name lost+found -prune -o -user root -print')).toBe('');
});

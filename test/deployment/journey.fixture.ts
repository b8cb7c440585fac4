import { expect } from 'vitest';
import { eventually } from '../support/index.ts';

export const readJson = async (kubectl, args) => JSON.parse(await kubectl(`get ${args} -o json`));

/** The `web` pods, once exactly three are there and all are Ready. */
export function readyWebPods(kubectl) {
  return eventually(async () => {
    const { items } = await readJson(kubectl, 'pods -l app=web');
    const states = items.map(
      (pod) => !pod.metadata.deletionTimestamp && pod.status.conditions?.find(({ type }) => type === 'Ready')?.status,
    );
    expect(states).toEqual(['True', 'True', 'True']);
    return items;
  }, 90_000);
}

/** From inside one pod, the Service's name must lead to every pod, and those must be on both nodes. */
export async function expectTrafficAcrossNodes(kubectl) {
  const pods = await readyWebPods(kubectl);
  expect(new Set(pods.map((pod) => pod.spec.nodeName)).size).toBe(2);
  const script = 'for i in $(seq 30); do timeout 2 wget -qO- web/who || exit; done';
  await eventually(async () => {
    const answers = await kubectl(['exec', pods[0].metadata.name, '--', 'sh', '-c', script]);
    expect(new Set(answers.match(/^\S+/gm))).toEqual(new Set(pods.map((pod) => pod.metadata.name)));
  });
}

/** The nodes build the proxy's image, and a pod reaches `web` at the Ingress's address. */
export async function expectIngressServed(kubectl) {
  const [{ metadata }] = await readyWebPods(kubectl);
  await kubectl('create ingress web --rule web.test/*=web:80');
  await eventually(async () => {
    const [{ ip }] = (await readJson(kubectl, 'ingress web')).status.loadBalancer.ingress;
    const wget = ['timeout', '2', 'wget', '-qO-', '--header', 'Host: web.test', ip];
    expect(await kubectl(['exec', metadata.name, '--', ...wget])).toBe('Welcome to nginx!');
  });
}

/** Equal before and after means that no container was restarted or replaced. */
export const containersOf = (pods) =>
  pods.map((pod) => [pod.metadata.uid, pod.status.containerStatuses[0].containerID]);

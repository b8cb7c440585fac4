import { expect, test } from 'vitest';
import type { ContainerRun, PodState } from '../model/runtime.ts';
import { OomKills } from './oom-kills.ts';
import { exited, pod, running } from './pods.fixture.ts';

/** Each step is the cgroup's count of kills and the runs that the runtime shows. Returns their last reasons. */
function reasonsAfter(steps: [number, ...ContainerRun[]][], subject = pod()) {
  let [count, state]: [number, PodState] = [0, { sandboxes: [], containers: [] }];
  const kills = new OomKills(() => count);
  for (const [counted, ...runs] of steps) {
    count = counted;
    const known = (run: ContainerRun) => state.containers.find((old) => old.id === run.id && old.state === run.state);
    state = kills.attribute(subject, state, { sandboxes: [], containers: runs.map((run) => known(run) ?? run) });
  }
  return state.containers.map(({ reason }) => reason);
}

const killed = (name: string) => exited(name, 137, { reason: 'Error' });

test('a run that ends by SIGKILL as the count of kills rises was OOMKilled, even if it was never seen running', () => {
  expect(reasonsAfter([[0], [1, killed('a')]])).toEqual(['OOMKilled']);
});

test('a kill explains one ending, and not a later SIGKILL', () => {
  const reasons = reasonsAfter([[0], [1, killed('a'), running('b')], [1, killed('a'), killed('b')]]);
  expect(reasons).toEqual(['OOMKilled', 'Error']);
});

test('a run that ends by itself meanwhile does not take the kill from its victim', () => {
  const failed = exited('a', 1, { reason: 'Error' });
  expect(reasonsAfter([[0], [1, failed, running('b')], [1, failed, killed('b')]])).toEqual(['Error', 'OOMKilled']);
});

test("a new agent keeps its predecessor's finding, and blames no old kill on another run", () => {
  const terminated = { exitCode: 137, reason: 'OOMKilled', containerID: 'containerd://a-0' };
  const reported = pod({}, { status: { containerStatuses: [{ name: 'a', lastState: { terminated } }] } });
  expect(reasonsAfter([[1, killed('a'), killed('b')]], reported)).toEqual(['OOMKilled', 'Error']);
});

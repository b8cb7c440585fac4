import { expect, test } from 'vitest';
import { toLanes } from './lanes.ts';

const COLUMNS = { service: 'Service', workload: 'Workload', secret: 'Mounts' };

function lanesOf(...links) {
  const ids = links.flatMap(({ from, to }) => [from, to]);
  const boxes = new Map(ids.map((id) => [id, { id, column: COLUMNS[id.split('/')[0]], state: 'healthy' }]));
  return toLanes({ boxes, links }, () => true);
}

test('a shared Service joins workloads into one lane, a shared Secret does not, and what is broken comes first', () => {
  const lanes = lanesOf(
    { from: 'service/a', to: 'workload/blue' },
    { from: 'service/a', to: 'workload/green' },
    { from: 'workload/blue', to: 'secret/db' },
    { from: 'workload/other', to: 'secret/db', fault: 'It lacks a key.' },
  );
  expect(lanes.map(({ boxes }) => boxes.map(({ id }) => id))).toEqual([
    ['workload/other', 'secret/db'],
    ['service/a', 'workload/blue', 'workload/green', 'secret/db'],
  ]);
});

test('a column that is too long keeps its broken link', () => {
  const sound = Array.from({ length: 30 }, (_, index) => ({ from: 'workload/a', to: `secret/${index}` }));
  const broken = { from: 'workload/a', to: 'secret/z', fault: 'It does not exist.' };
  const [lane] = lanesOf(...sound, broken);
  expect(lane.links).toContainEqual(broken);
  expect(lane.moreBoxes).toBe(21);
});

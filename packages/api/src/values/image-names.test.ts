import { expect, test } from 'vitest';
import { fullImageName } from './image-names.ts';

test.each([
  ['nginx', 'docker.io/library/nginx:latest'],
  ['nginx:1.27', 'docker.io/library/nginx:1.27'],
  ['team/app', 'docker.io/team/app:latest'],
  ['localhost/app:1', 'localhost/app:1'],
  ['registry.example:5000/app', 'registry.example:5000/app:latest'],
])('%s is short for %s', (name, full) => {
  expect(fullImageName(name)).toBe(full);
});

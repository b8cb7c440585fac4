import { filled, type HostileCase } from '../hostile-case.ts';

const configMaps = '/api/v1/namespaces/default/configmaps';

export const cases: HostileCase[] = [
  {
    name: 'JSON: a million empty objects',
    request: () => ({ method: 'POST', path: configMaps, body: filled('{"a":[', '{},', '{}]}') }),
    expected: { status: 400, message: /holds more than \d+ values/ },
  },
];

// What the API server works out for `coracle trace`.
import { type HostileCase, mapOf, nameOf, store, times } from '../hostile-case.ts';

const configMaps = '/api/v1/namespaces/default/configmaps';

export const cases: HostileCase[] = [
  {
    name: 'Trace: an owner of 130 objects that fill the history',
    async setUp(user) {
      const created = await user.sendRaw({ method: 'POST', path: configMaps, body: { metadata: { name: 'a' } } });
      const { uid } = JSON.parse(created.text).metadata;
      const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'a', uid, controller: true }];
      const data = mapOf(5000, () => '');
      for (const name of times(130, nameOf))
        await store(user, { method: 'POST', path: configMaps, body: { metadata: { name, ownerReferences }, data } });
    },
    request: () => ({ method: 'GET', path: '/apis/coracle.dev/v1/namespaces/default/traces/a?resource=configmaps' }),
    expected: { status: 200, message: new RegExp(`"name":"${nameOf(129)}"`) },
  },
];

import { readYaml } from '@coracle/api/yaml';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildKubeconfig, renderKubeconfig } from './kubeconfig.ts';

test('any user name comes back from the YAML as the same text', () => {
  const names = fc.oneof(fc.string(), fc.constantFrom('no', 'null', 'false', '1e3', 'a: b', '#a', '- a', 'https://a:'));
  const servers = ['https://127.0.0.1:1', 'https://127.0.0.1:2'];
  const roundTrip = (user: string) => {
    const content = { name: 'coracle', servers, authorityCert: 'ca', user, credentials: { cert: 'cert', key: 'key' } };
    expect([...readYaml(renderKubeconfig(content))][0]?.value).toEqual(buildKubeconfig(content));
  };
  fc.assert(fc.property(names, roundTrip), { seed: 1 });
});

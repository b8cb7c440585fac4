import { expect, test } from 'vitest';
import { mirrorForNodes, planResolver } from './resolver.ts';

const gateway = '10.98.0.1';

test("nodes use the machine's name servers and search list", () => {
  const machine = '# generated\nnameserver 192.0.2.53\nnameserver ::1\nsearch corp.example\n';
  expect(planResolver(machine, '', gateway)).toEqual({ resolvConf: 'nameserver 192.0.2.53\nsearch corp.example\n' });
});

test("systemd's stub is passed over for the servers behind it", () => {
  expect(planResolver('nameserver 127.0.0.53\n', 'nameserver 192.0.2.53\n', gateway)).toEqual({
    resolvConf: 'nameserver 192.0.2.53\n',
  });
});

test('any other resolver on loopback is reached through the gateway', () => {
  expect(planResolver('nameserver 127.0.1.1\n', '', gateway)).toEqual({
    resolvConf: 'nameserver 10.98.0.1\n',
    loopback: { address: '127.0.1.1', port: 53 },
  });
});

test('only a mirror on loopback is reached through the gateway', () => {
  expect(mirrorForNodes('http://localhost:5000', gateway)).toEqual({
    url: 'http://10.98.0.1:5000',
    loopback: { address: '127.0.0.1', port: 5000 },
  });
  expect(mirrorForNodes('https://127.mirror.example', gateway)).toEqual({ url: 'https://127.mirror.example' });
});

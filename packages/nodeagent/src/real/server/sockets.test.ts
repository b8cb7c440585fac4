import { expect, test } from 'vitest';
import { parseSockets } from './sockets.ts';

test.for([
  ['tcp LISTEN 0 511 0.0.0.0:80 0.0.0.0:*', { protocol: 'TCP', address: '0.0.0.0', port: 80 }],
  ['tcp LISTEN 0 511 *:80 *:*', { address: '*' }],
  ['tcp LISTEN 0 511 [::]:80 [::]:*', { address: '::', port: 80 }],
  ['tcp LISTEN 0 511 [::ffff:127.0.0.1]:82 *:*', { address: '127.0.0.1', port: 82 }],
  ['udp UNCONN 0 0   [fe80::1]%eth0:546 [::]:*', { protocol: 'UDP', address: 'fe80::1', port: 546 }],
  ['udp UNCONN 0 0   0.0.0.0%lo:53 0.0.0.0:*', { address: '127.0.0.1' }],
  ['tcp LISTEN 0 511 10.0.0.1:80 0.0.0.0:* users:(("nginx",pid=7,fd=6),("nginx",pid=6,fd=6))', { pid: 7 }],
] as const)('%s is read', ([line, socket]) => {
  expect(parseSockets(`${line}\n${line}\n`)).toMatchObject([socket]);
});

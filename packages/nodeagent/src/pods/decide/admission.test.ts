import type { Node } from '@coracle/api';
import { expect, test } from 'vitest';
import { container, pod } from '../pods.fixture.ts';
import { rejectionOf } from './admission.ts';

const node = {
  metadata: { name: 'n', labels: { disk: 'ssd' } },
  spec: {},
  status: { allocatable: { cpu: '2', pods: '2' } },
} as unknown as Node;
const asking = (requests: object) => pod({ containers: [container('main', { resources: { requests } })] });
const listening = (port: object) =>
  pod({ containers: [container('main', { ports: [{ hostPort: 80, protocol: 'TCP', ...port }] })] });
const initListening = (fields = {}) =>
  pod({ initContainers: [container('init', { ports: [{ hostPort: 80, protocol: 'TCP' }], ...fields })] });
const tuning = (name: string, more = {}) => pod({ securityContext: { sysctls: [{ name, value: '1' }] }, ...more });

test.each([
  [undefined, asking({ cpu: '500m' }), [asking({ cpu: '1500m' })]],
  ['OutOfcpu', asking({ cpu: '501m' }), [asking({ cpu: '1500m' })]],
  ['OutOfpods', pod(), [pod(), pod()]],
  ['OutOfexample.com/gpu', asking({ 'example.com/gpu': '1' }), []],
  ['NodePorts', listening({ hostIP: '10.0.0.1' }), [listening({})]],
  [undefined, listening({ hostIP: '10.0.0.1' }), [listening({ hostIP: '10.0.0.2' })]],
  [undefined, listening({ protocol: 'UDP' }), [listening({})]],
  [undefined, initListening(), [listening({})]],
  [undefined, listening({}), [initListening()]],
  ['NodePorts', initListening({ restartPolicy: 'Always' }), [listening({})]],
  ['NodeAffinity', pod({ nodeSelector: { disk: 'hdd' } }), []],
  ['SysctlForbidden', tuning('kernel.panic'), []],
  ['SysctlForbidden', tuning('net.ipv4.tcp_syncookies', { hostNetwork: true }), []],
  [undefined, tuning('net/ipv4/tcp_syncookies'), []],
  ['PodTooLarge', pod({ containers: Array.from({ length: 257 }, (_, i) => container(`c${i}`)) }), []],
  ['PodTooLarge', pod({ volumes: [{ name: 'v', projected: { sources: Array(513).fill({}) } }] }), []],
  ['PodOSNotSupported', pod({ os: { name: 'windows' } }), []],
])('case %# is refused with %s', (reason, subject, others) => {
  expect(rejectionOf(subject, others, node)?.reason).toBe(reason);
});

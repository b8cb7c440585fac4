import { expect, test } from 'vitest';
import { blankConfig, parseConfig } from '../parts/folder/config.ts';
import { checkMachinePorts } from './machine-ports.ts';
import { planConfig, type UpOptions } from './options.ts';

const plan = (options: UpOptions, present = blankConfig) => planConfig(present, options);

test('a published port is on loopback unless it names an address, and is stored once', () => {
  const publish = ['8080:80', '127.0.0.1:08080:80/tcp', '0.0.0.0:5432:30432', '[0::1]:8080:80'];
  expect(plan({ publish }).publish).toEqual(['127.0.0.1:8080:80', '0.0.0.0:5432:30432', '[::1]:8080:80']);
});

test.for([
  ['8080', 'use PORT:TARGET'],
  [':8080:80', 'use PORT:TARGET'],
  ['8080:80\n', 'use PORT:TARGET'],
  ['0:80', 'from 1 to 65535'],
  ['8080:65536', 'from 1 to 65535'],
  ['53:30053/udp', 'only TCP'],
  ['localhost:8080:80', '"localhost" is not an IP address'],
  ['::1:8080:80', '"::1" is not an IP address'],
])('%j is refused', ([text, reason]) => {
  expect(() => plan({ publish: [text] })).toThrow(reason);
});

test('the ports and the registry are kept, replaced or removed', () => {
  const first = { ...plan({ publish: ['8080:80'], registry: 5001 }), addressBlock: '10.96.0.0/12' };
  const stored = parseConfig(JSON.stringify(first), 'cluster.json');
  expect(plan({}, stored)).toEqual(first);
  expect(plan({ publish: ['81:80'], registry: true }, stored)).toMatchObject({
    publish: ['127.0.0.1:81:80'],
    registry: 5001,
  });
  expect(plan({ publish: [], registry: false }, stored)).toMatchObject({ publish: undefined, registry: undefined });
  expect(plan({ registry: true }).registry).toBe(5000);
  expect(() => plan({ registry: 0 })).toThrow('from 1 to 65535');
});

test.for([
  [{ publish: ['8080:80', '0.0.0.0:8080:443'] }, 'both need port 8080'],
  [{ publish: ['5000:80'], registry: true }, 'both need port 5000'],
  [{ publish: ['6443:80'], port: 6443 }, 'both need port 6443'],
  [{ publish: ['8080:80'], nodes: 0 }, 'needs a real node'],
  [{ registry: true, nodes: 0, listen: '192.0.2.1' }, 'cannot go with --listen'],
])('%j cannot work', ([options, reason]) => {
  expect(() => checkMachinePorts(plan(options))).toThrow(reason);
});

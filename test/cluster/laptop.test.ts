import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { coracleEntry, eventually, requireOrSkip, start, commandTest as test, tool } from '../support/index.ts';
import { upstreamProgram } from '../support/upstream.ts';

const resolver = `const dns = require('dns-packet');
const socket = require('node:dgram').createSocket('udp4');
socket.on('message', (message, { port, address }) => {
  const { id, questions } = dns.decode(message);
  const answers = questions.filter(({ type }) => type === 'A').map(({ name }) => ({ name, type: 'A', data: '192.0.2.7' }));
  socket.send(dns.encode({ id, type: 'response', questions, answers }), port, address);
});
socket.bind(53, '127.0.1.1', () => console.log('listening'));`;

test("pods work on a machine with Docker's firewall and a resolver on loopback", async ({ folder, scratch, skip }) => {
  requireOrSkip({ skip }, 'nodes', 'kubectl');
  const resolvConf = join(scratch, 'resolv.conf');
  writeFileSync(resolvConf, 'nameserver 127.0.1.1\n');
  const setUp = 'ip link set lo up && iptables -P FORWARD DROP && mount --bind "$0" /etc/resolv.conf && exec "$@"';
  const machine = start('unshare', [
    '--net',
    '--mount',
    'sh',
    '-c',
    setUp,
    resolvConf,
    process.execPath,
    '-e',
    resolver,
  ]);
  onTestFinished(() => void machine.kill());
  await once(machine.stdout, 'data');

  const env = { CORACLE_DIR: folder.root, KUBECONFIG: folder.kubeconfig, KUBECACHEDIR: scratch };
  const there = (...command: string[]) =>
    tool('nsenter', [`--target=${machine.pid}`, '--net', '--mount', `--wd=${process.cwd()}`, ...command], env);
  const [coracle, kubectl] = [there(process.execPath, coracleEntry), there(String(upstreamProgram('kubectl')))];
  await coracle('up');
  await coracle('apply -f examples/hello.yaml');

  const pods = (await kubectl('get pods -o jsonpath={.items[*].status.podIP}')).split(' ');
  expect(new Set((await kubectl('get pods -o jsonpath={.items[*].spec.nodeName}')).split(' ')).size).toBe(2);
  for (const address of pods) {
    expect(
      await eventually(() => kubectl(`exec deployment/hello -- timeout 5 wget -qO- http://${address}:8080/`)),
    ).toContain('Hello');
  }
  expect(await eventually(() => kubectl('exec deployment/hello -- nslookup -type=a printer.example.'))).toContain(
    '192.0.2.7',
  );

  await coracle('down');
  expect(await there('iptables')('-S FORWARD')).toBe('-P FORWARD DROP');
});

// A cluster on a machine that filters its traffic. The real ufw and firewalld are in test/guest.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { commandTest, coracleEntry, eventually, requireOrSkip, sideBySide, start, tool } from '../support/index.ts';
import { upstreamProgram } from '../support/upstream.ts';

/** Answers DNS on loopback, as dnsmasq does, and listens at a port that is none of the cluster's business. */
const services = `const dns = require('dns-packet');
const socket = require('node:dgram').createSocket('udp4');
socket.on('message', (message, { port, address }) => {
  const { id, questions } = dns.decode(message);
  const answers = questions.filter(({ type }) => type === 'A').map(({ name }) => ({ name, type: 'A', data: '192.0.2.7' }));
  socket.send(dns.encode({ id, type: 'response', questions, answers }), port, address);
});
require('node:http').createServer((_, response) => response.end('private')).listen(8099, '0.0.0.0');
socket.bind(53, '127.0.1.1', () => console.log('listening'));`;

const machineTest = commandTest.extend({
  async machine({ folder, scratch, skip }, use) {
    requireOrSkip({ skip }, 'nodes', 'kubectl');
    const resolvConf = join(scratch, 'resolv.conf');
    writeFileSync(resolvConf, 'nameserver 127.0.1.1\n');
    const boot = `ip link set lo up && echo 0 >/proc/sys/net/ipv4/ip_forward && mount --bind "$0" /etc/resolv.conf &&
      mount --bind /dev/null /etc/sysctl.conf; mount -t tmpfs none /etc/sysctl.d; exec "$@"`;
    const holder = start('unshare', [
      '--net',
      '--mount',
      'sh',
      '-c',
      boot,
      resolvConf,
      process.execPath,
      '-e',
      services,
    ]);
    await once(holder.stdout, 'data');
    const env = { CORACLE_DIR: folder.root, KUBECONFIG: folder.kubeconfig, KUBECACHEDIR: scratch };
    const there = (...command) =>
      tool('nsenter', [`--target=${holder.pid}`, '--net', '--mount', `--wd=${process.cwd()}`, ...command], env);
    const [coracle, sh] = [there(process.execPath, coracleEntry), (script) => there('sh', '-ec')([script])];
    await use({
      coracle,
      sh,
      kubectl: there(upstreamProgram('kubectl')),
      state: () =>
        sh('nft --stateless list ruleset; iptables -S; ip -o link | grep -v cnode; cat /proc/sys/net/ipv4/ip_forward'),
    });
    await coracle('down --purge');
    holder.kill();
  },
});
const test = sideBySide(3, machineTest);

const firewalls = {
  iptables: 'iptables -A INPUT -i lo -j ACCEPT; iptables -P INPUT DROP; iptables -P FORWARD DROP',
  nftables: `nft 'table inet wall {
    chain in { type filter hook input priority 10; iifname lo accept; reject with icmpx admin-prohibited; }
    chain through { type filter hook forward priority 10; policy drop; }
  }'`,
};

test.for(Object.keys(firewalls))(
  'a cluster opens what it needs of %s, and closes it again',
  async (name, { machine }) => {
    const { coracle, kubectl, sh, state } = machine;
    await sh(firewalls[name]);
    const before = await state();
    expect(await coracle('doctor')).toMatch(new RegExp(`ok +firewall .*opened ${name}`));
    expect(await state()).toBe(before);

    await coracle('up');
    await coracle('apply -f examples/hello.yaml');
    const inPod = (command) => kubectl(`exec deployment/hello -- ${command}`);
    expect(new Set((await kubectl('get pods -o jsonpath={.items[*].spec.nodeName}')).split(' ')).size).toBe(2);
    for (const address of (await kubectl('get pods -o jsonpath={.items[*].status.podIP}')).split(' '))
      expect(await eventually(() => inPod(`timeout 5 wget -qO- http://${address}:8080/`))).toContain('Hello');
    expect(await eventually(() => inPod('nslookup -type=a printer.example.'))).toContain('192.0.2.7');
    const gateway = await kubectl('get endpointslice kubernetes -o jsonpath={.endpoints[0].addresses[0]}');
    expect(await sh(`busybox wget -qO- http://${gateway}:8099/`)).toBe('private');
    await expect(inPod(`timeout 2 wget -qO- http://${gateway}:8099/`)).rejects.toThrow();

    await coracle('down --now');
    expect(await state()).toBe(before);
  },
);

test('what only a packet can find, `up` and `doctor` name', async ({ machine: { coracle, sh } }) => {
  await sh(
    `nft 'table ip odd { chain early { type filter hook prerouting priority 0; iifname != lo tcp dport > 1000 drop; }; }'`,
  );
  expect((await coracle.attempt('up --nodes 1')).stderr).toMatch(/^error: A firewall keeps the nodes from reaching/);
  expect(await coracle.attempt('doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/problem +firewall +packets are blocked from nodes to the API server/),
  });
});

test('a firewall that comes later is found by `doctor` and opened by `up`, and whoever brought it keeps forwarding', async ({
  machine: { coracle, sh },
}) => {
  await coracle('up --nodes 1');
  await sh('ip link add docker0 type bridge; iptables -P FORWARD DROP');
  expect((await coracle.attempt('doctor')).stdout).toMatch(
    /problem +firewall .*from nodes to other networks\n +cure: .* up /,
  );
  await coracle('up');
  expect(await coracle('doctor')).toMatch(/ok +firewall +packets pass on the cluster's network/);
  await coracle('down --now');
  expect(await sh('cat /proc/sys/net/ipv4/ip_forward')).toBe('1');
});

test.for([
  ['iptables', `${firewalls.iptables}; iptables -A OUTPUT -o lo -j ACCEPT; iptables -P OUTPUT DROP`],
  [
    'nftables',
    `${firewalls.nftables}; nft 'table inet wall { chain out { type filter hook output priority 0; policy drop; }; }'`,
  ],
])("a VPN's kill switch in %s is opened within the cluster, and not to the outside", async ([, rules], { machine }) => {
  await machine.sh(rules);
  expect((await machine.coracle.attempt('doctor')).stdout).toMatch(
    /packets are blocked from nodes to other networks\n/,
  );
});

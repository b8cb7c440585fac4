import { BlockList } from 'node:net';
import { type Format, ipAddress, ipFamily } from './formats.ts';

const ranges = [
  { fault: 'may not be unspecified', subnets: ['0.0.0.0/32', '::/128'] },
  { fault: 'may not be in the loopback range', subnets: ['127.0.0.0/8', '::1/128'] },
  { fault: 'may not be in the link-local range', subnets: ['169.254.0.0/16', 'fe80::/10'] },
  { fault: 'may not be in the link-local multicast range', subnets: ['224.0.0.0/24', 'ff02::/16'] },
].map(({ fault, subnets }) => {
  const list = new BlockList();
  for (const [network = '', bits] of subnets.map((subnet) => subnet.split('/'))) {
    list.addSubnet(network, Number(bits), blockListFamily(network));
  }
  return { list, fault: `${fault} (${subnets.join(', ')})` };
});

function blockListFamily(address: string): 'ipv4' | 'ipv6' {
  return ipFamily(address) === 'IPv4' ? 'ipv4' : 'ipv6';
}

/** An address that traffic may be sent to: not one that means the sender's own machine or its metadata service. */
export const routableAddress: Format = (address) => {
  if (!ipFamily(address)) return ipAddress(address);
  return ranges.filter(({ list }) => list.check(address, blockListFamily(address))).map(({ fault }) => fault);
};

import { once } from 'node:events';
import { start, tool } from './commands.ts';
import { kill } from './upstream.ts';

const server = `require('node:http')
  .createServer((request, response) => response.end(request.socket.remoteAddress))
  .listen(80, '0.0.0.0', () => console.log('listening'))`;

/** Another machine on the LAN: a network namespace whose web server answers with the caller's address. Tests that run side by side each give a `lan` of their own. */
export async function startNeighbour(lan: number) {
  const [machine, address, linkLocal] = [
    `198.51.100.${lan * 4 + 1}`,
    `198.51.100.${lan * 4 + 2}`,
    `169.254.77.${lan + 1}`,
  ];
  const child = start('unshare', ['--net', process.execPath, '-e', server]);
  await once(child.stdout, 'data');
  const run = tool('nsenter', [`--target=${child.pid}`, '--net']);
  await tool('ip')('-batch -', {
    input: `link add lan${lan} type veth peer name eth0 netns ${child.pid}
      address add ${machine}/30 dev lan${lan}
      link set lan${lan} up
      route add ${linkLocal} via ${address}\n`,
  });
  await run('ip -batch -', {
    input: `address add ${address}/30 dev eth0
      address add ${linkLocal}/32 dev eth0
      link set lo up
      link set eth0 up
      route add default via ${machine}\n`,
  });
  return { machine, address, linkLocal, run, [Symbol.asyncDispose]: () => kill(child) };
}

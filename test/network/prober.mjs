// Runs in a pod's network. It answers on the ports in its arguments (PORT or PORT@ADDRESS), over TCP and UDP, and for each line of input tries
// the connections that the line lists.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';

for (const [port, address] of process.argv.slice(2).map((word) => word.split('@'))) {
  await once(createServer((socket) => socket.on('error', () => {}).end()).listen(Number(port), address), 'listening');
  const echo = createSocket('udp4', (message, from) => echo.send(message, from.port, from.address));
  await once(echo.bind(Number(port), address), 'listening');
}

/** A question that the DNS of the cluster can answer by itself. */
const QUESTION = Buffer.from('000101000001000000000000076e6f7468696e6707636c7573746572056c6f63616c0000010001', 'hex');

async function reaches({ address, protocol, port }, patienceMs) {
  const socket = protocol === 'TCP' ? connect(port, address) : createSocket('udp4');
  if (protocol === 'UDP') socket.send(QUESTION, port, address);
  const answer = once(socket, protocol === 'TCP' ? 'connect' : 'message', { signal: AbortSignal.timeout(patienceMs) });
  const isAnswered = await answer.then(Boolean, () => false);
  socket.on('error', () => {})[protocol === 'TCP' ? 'destroy' : 'close']();
  return isAnswered;
}

for await (const line of createInterface(process.stdin)) {
  const { targets, patienceMs } = JSON.parse(line);
  console.log(JSON.stringify(await Promise.all(targets.map((target) => reaches(target, patienceMs)))));
}
process.exit();

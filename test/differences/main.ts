// `npm run differences`. docs/compatibility.md explains it.

import { messageOf } from '@coracle/api';
import { Client } from '@coracle/client';
import { Command, InvalidArgumentError } from 'commander';
import { TestCluster } from '../support/cluster.ts';
import { startUpstream } from '../support/upstream.ts';
import { describeFinding, shorten, signatureOf } from './report.ts';
import { type Finding, runSeed } from './sequence.ts';
import { onBoth, type Pair, Server, UPSTREAM_ALONE } from './server.ts';
import { prepareSubjects, subjects } from './subjects.ts';

function wholeNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

const program = new Command('npm run differences --')
  .description("send seeded sequences of writes to Coracle and to upstream's API server, and compare the answers")
  .option('--seed <number>', 'the first seed', wholeNumber, 1000)
  .option('--minutes <count>', 'go on with further seeds for this long', wholeNumber, 0)
  .option('--only <pattern>', 'only the subjects that match, such as Pod/full or Widget', '')
  .parse();
const options = program.opts<{ seed: number; minutes: number; only: string }>();
const chosen = subjects.filter(({ title }) => new RegExp(options.only).test(title));
if (chosen.length === 0)
  program.error(`No subject matches. Choose from: ${subjects.map(({ title }) => title).join(', ')}`);

/** Shortening one takes some hundred requests. */
const MOST_SHORTENED = 100;

async function search(servers: Pair<Server>): Promise<void> {
  const deadline = Date.now() + options.minutes * 60_000;
  const found = new Map<string, { finding: Finding; seed: number; count: number }>();
  const codes = new Map<number, number>();
  let seed = options.seed;
  do {
    for (const subject of chosen) {
      const { findings, answered } = await runSeed(servers, subject, seed).catch((error) => {
        console.log(`${subject.title} with seed ${seed} was cut short: ${messageOf(error)}`);
        process.exitCode = 1;
        return { findings: [], answered: [] };
      });
      for (const { code } of answered) codes.set(code, (codes.get(code) ?? 0) + 1);
      for (const finding of findings) {
        const first = found.get(signatureOf(finding)) ?? { finding, seed, count: 0 };
        found.set(signatureOf(finding), { ...first, count: first.count + 1 });
      }
    }
    if (++seed % 20 === 0) console.log(`Up to seed ${seed - 1}: ${found.size} distinct differences`);
  } while (Date.now() < deadline);

  for (const [index, { finding, seed, count }] of [...found.values()].sort((a, b) => b.count - a.count).entries()) {
    const shown = index < MOST_SHORTENED ? await shorten(servers, finding).catch(() => finding) : finding;
    console.log(`\n${count} × ${describeFinding(shown, seed)}`);
  }
  const steps = [...codes.values()].reduce((sum, count) => sum + count, 0);
  const byCode = [...codes].sort().map(([code, count]) => `${count} × ${code}`);
  console.log(
    `\nSeeds ${options.seed} to ${seed - 1}: ${(seed - options.seed) * chosen.length} sequences, ${steps} steps`,
  );
  console.log(`Upstream answered ${byCode.join(', ')}\n${found.size} distinct differences`);
  if (found.size > 0) process.exitCode = 1;
}

const upstream = await startUpstream(UPSTREAM_ALONE);
try {
  await using cluster = await TestCluster.start({ without: ['controller-manager', 'scheduler'] });
  const peer = await Client.fromKubeconfig({ kubeconfig: upstream.kubeconfig });
  const servers: Pair<Server> = [new Server(cluster.client), new Server(peer)];
  await onBoth(servers, prepareSubjects);
  await search(servers);
  for (const server of servers) server.close();
  await peer.close();
} finally {
  await upstream.stop();
}

// `npm run differences`. docs/compatibility.md explains it.

import { messageOf } from '@coracle/api';
import { Client } from '@coracle/client';
import { Command, InvalidArgumentError, Option } from 'commander';
import { TestCluster } from '../support/cluster.ts';
import { startUpstream } from '../support/upstream.ts';
import { describeDifference, describeFinding, shorten, signatureOf } from './report.ts';
import { runSeed } from './sequence.ts';
import { onBoth, type Pair, Server, UPSTREAM_ALONE } from './server.ts';
import type { Step } from './steps.ts';
import { prepareSubjects, type Subject, subjects } from './subjects.ts';

function wholeNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

interface Sequence {
  subject: Subject;
  seed: number;
}

function matching(pattern: string): Subject[] {
  const chosen = subjects.filter(({ title }) => new RegExp(pattern).test(title));
  if (chosen.length > 0) return chosen;
  throw new InvalidArgumentError(`No subject matches. Choose from: ${subjects.map(({ title }) => title).join(', ')}`);
}

function addSequences(text: string, earlier: Sequence[] = []): Sequence[] {
  const [, pattern, seed] = /^(.+)@(.+)$/.exec(text) ?? [];
  if (!pattern || !seed) throw new InvalidArgumentError('It must be a subject and a seed, such as Pod/full@7.');
  return [...earlier, ...matching(`^(${pattern})(/|$)`).map((subject) => ({ subject, seed: wholeNumber(seed) }))];
}

const options = new Command('npm run differences --')
  .description("send seeded sequences of writes to Coracle and to upstream's API server, and compare the answers")
  .option('--seed <number>', 'the first seed', wholeNumber, 1000)
  .option('--minutes <count>', 'go on with further seeds for this long', wholeNumber, 0)
  .option('--only <pattern>', 'only the subjects that match, such as Pod/full or Widget', matching)
  .addOption(
    new Option('--replay <sequences...>', 'only these sequences, such as Pod/full@7 Widget@12')
      .argParser(addSequences)
      .conflicts(['seed', 'minutes', 'only']),
  )
  .parse()
  .opts<{ seed: number; minutes: number; only?: Subject[]; replay?: Sequence[] }>();

function* freshSequences(): Generator<Sequence> {
  const deadline = Date.now() + options.minutes * 60_000;
  let seed = options.seed;
  do {
    for (const subject of options.only ?? subjects) yield { subject, seed };
    if (++seed % 20 === 0) console.log(`Done up to seed ${seed - 1}`);
  } while (Date.now() < deadline);
  console.log(`Seeds ${options.seed} to ${seed - 1}`);
}

/** Shortening one takes some hundred requests. */
const MOST_SHORTENED = 300;

async function search(servers: Pair<Server>, sequences: Iterable<Sequence>): Promise<void> {
  const signatures: string[] = [];
  const codes = new Map<number, number>();
  let sequenceCount = 0;
  for (const { subject, seed } of sequences) {
    const { findings, answered } = await runSeed(servers, subject, seed).catch((error) => {
      console.log(`${subject.title}@${seed} was cut short: ${messageOf(error)}`);
      process.exitCode = 1;
      return { findings: [], answered: [] };
    });
    sequenceCount++;
    for (const { code } of answered) codes.set(code, (codes.get(code) ?? 0) + 1);
    let shownSteps: Step[] | undefined;
    for (const finding of findings) {
      const earlier = signatures.indexOf(signatureOf(finding));
      if (earlier >= 0) {
        console.log(`Difference ${earlier + 1} again, in ${subject.title}@${seed}`);
        continue;
      }
      const number = signatures.push(signatureOf(finding));
      if (finding.steps === shownSteps) {
        console.log(`Difference ${number}, in the same step: ${describeDifference(finding)}`);
        continue;
      }
      shownSteps = finding.steps;
      const shown = number <= MOST_SHORTENED ? await shorten(servers, finding).catch(() => finding) : finding;
      console.log(`\nDifference ${number}, in ${describeFinding(shown, seed)}`);
    }
  }
  const steps = [...codes.values()].reduce((sum, count) => sum + count, 0);
  const byCode = [...codes].sort().map(([code, count]) => `${count} × ${code}`);
  console.log(`${sequenceCount} sequences, ${steps} steps. Upstream answered ${byCode.join(', ')}`);
  console.log(`${signatures.length} distinct differences`);
  if (signatures.length > 0) process.exitCode = 1;
}

const upstream = await startUpstream(UPSTREAM_ALONE);
try {
  await using cluster = await TestCluster.start({ without: ['controller-manager', 'scheduler'] });
  const peer = await Client.fromKubeconfig({ kubeconfig: upstream.kubeconfig });
  const servers: Pair<Server> = [new Server(cluster.client), new Server(peer)];
  await onBoth(servers, prepareSubjects);
  await search(servers, options.replay ?? freshSequences());
  for (const server of servers) server.close();
  await peer.close();
} finally {
  await upstream.stop();
}

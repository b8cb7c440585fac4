import { messageOf, parseDuration } from '@coracle/api';
import type { Client } from '@coracle/client';
import type { Applied, Diagnosis } from '@coracle/journey';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ConnectionOptions, withCluster, withConnectionOptions } from '../explain/connection.ts';
import { formatDiagnosis, formatStep, harmless } from '../explain/diagnosis.ts';
import { examples, repeated } from '../options.ts';
import { interruption, paint, printable } from '../terminal.ts';

interface ApplyOptions extends ConnectionOptions {
  filename: string[];
  timeout: number;
}

function duration(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
}

export function addApplyCommand(program: Command): void {
  withConnectionOptions(program.command('apply'), "for objects that name no namespace (default: the context's)")
    .description('apply manifests, and follow them until they serve or are stuck')
    .requiredOption(
      '-f, --filename <path>',
      'a file, a folder, or - for standard input; may be repeated',
      repeated(String),
    )
    .addOption(
      new Option('--timeout <duration>', 'stop following after this long').argParser(duration).default(300_000, '5m'),
    )
    .addHelpText(
      'after',
      examples('coracle apply -f examples/hello.yaml', 'helm template ./chart | coracle apply -f -'),
    )
    .action(async (options: ApplyOptions) => {
      const onWarning = (text: string) =>
        console.error(`${paint('yellow', 'warning:', process.stderr)} ${printable(text)}`);
      const troubles = await withCluster({ ...options, onWarning, announceOn: process.stdout }, (client, namespace) =>
        apply(client, namespace, options),
      );
      for (const diagnosis of withoutRepeats(troubles)) console.log(`\n${formatDiagnosis(diagnosis)}`);
      if (troubles.length > 0) process.exitCode = 1;
    });
}

/** Returns the diagnoses of what does not serve. */
async function apply(client: Client, namespace: string, options: ApplyOptions): Promise<Diagnosis[]> {
  const [{ readManifests }, { Applier, follow, labelOfObject }] = await Promise.all([
    import('@coracle/client/manifests'),
    import('@coracle/journey'),
  ]);
  const manifests = await readManifests(options.filename);
  if (manifests.length === 0) throw new Error(`there are no objects in ${options.filename.join(', ')}`);
  const width = Math.max(
    ...manifests.map(({ object }) => object.kind.length + 1 + (object.metadata?.name?.length ?? 0)),
  );
  const print = linePrinter(width);
  const applier = new Applier(client, namespace);
  const applied: Applied[] = [];
  const refused: Diagnosis[] = [];

  const objects = manifests.map(({ object }) => object);
  for (const [index, { object, source }] of manifests.entries()) {
    const own = object.metadata?.namespace;
    if (own && options.namespace && own !== options.namespace) {
      failAt(source)(`its namespace is ${own}, but -n says ${options.namespace}`);
    }
    await applier.check(object, objects.slice(0, index)).catch(failAt(source));
  }

  for (const { object, source } of manifests) {
    const outcome = await applier.apply(object).catch(failAt(source));
    if ('object' in outcome) {
      applied.push(outcome);
      print(labelOfObject(outcome.object), `${paint('green', '✓')} applied`);
    } else {
      refused.push({ ...outcome, notes: [`It is at ${source}.`] });
      print(outcome.subject, paint('red', `✗ refused at ${outcome.step}`));
    }
  }
  if (refused.length > 0) return refused;

  const followed = await follow(client, applied, {
    signal: interruption(),
    timeoutMs: options.timeout,
    onProgress: progressPrinter(print),
    onDeleted: (object) => print(labelOfObject(object), 'has been deleted'),
  });
  return followed.filter(({ healthy }) => !healthy);
}

const failAt =
  (source: string) =>
  (error: unknown): never => {
    throw new Error(printable(`${source}: ${messageOf(error)}`));
  };

type Print = (subject: string, text: string) => void;

function linePrinter(width: number): Print {
  const started = performance.now();
  return (subject, text) => {
    const seconds = `${((performance.now() - started) / 1000).toFixed(2)}s`.padStart(7);
    console.log(`${paint('dim', seconds)}  ${printable(subject).padEnd(width)}  ${text}`);
  };
}

/** Prints each step after storage once, when it passes, and each new reason for which one has not. */
function progressPrinter(print: Print): (diagnosis: Diagnosis) => void {
  const printed = new Set<string>();
  return ({ subject, namespace, steps }) => {
    // The steps before traffic are those of the Service's pods, which their workload shows.
    const first = steps.findIndex(({ step }) => step === (subject.startsWith('service/') ? 'traffic' : 'controllers'));
    for (const [index, each] of steps.entries()) {
      const isNews = each.state === 'passed' ? index >= first : each.state === 'stuck' || each.detail === 'Pulling';
      const key = [namespace, subject, each.step, each.state === 'passed' || each.detail].join('\n');
      if (!isNews || printed.has(key)) continue;
      printed.add(key);
      print(subject, formatStep(harmless(each)));
    }
  };
}

/** A Service and its Deployment are often stuck for the same reason. */
function withoutRepeats(diagnoses: readonly Diagnosis[]): Diagnosis[] {
  const keyOf = ({ namespace, message, findings }: Diagnosis) =>
    [namespace, message, findings[0]?.pods?.toSorted()].join('\n');
  const isEcho = (each: Diagnosis) =>
    each.subject.startsWith('service/') &&
    diagnoses.some((other) => !other.subject.startsWith('service/') && keyOf(other) === keyOf(each));
  return diagnoses.filter((each) => !isEcho(each));
}

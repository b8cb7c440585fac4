import { messageOf, parseDuration } from '@coracle/api';
import type { Client } from '@coracle/client';
import type { Manifest } from '@coracle/client/manifests';
import { findProgram, run } from '@coracle/cluster';
import type { Applied, Diagnosis } from '@coracle/journey';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ConnectionOptions, withCluster, withConnectionOptions } from '../explain/connection.ts';
import { formatDiagnosis, formatStep, harmless } from '../explain/diagnosis.ts';
import { examples, notEmpty, repeated } from '../options.ts';
import { interruption, paint, printable } from '../terminal.ts';

interface ApplyOptions extends ConnectionOptions {
  filename?: string[];
  kustomize?: string;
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
    .description('apply manifests, and follow them until they serve, or say what stops them')
    .option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated', repeated(String))
    .addOption(
      new Option('-k, --kustomize <dir>', 'a folder with a kustomization.yaml, which kubectl or kustomize builds')
        .argParser(notEmpty)
        .conflicts('filename'),
    )
    .addOption(
      new Option('--timeout <duration>', 'stop following after this long').argParser(duration).default(300_000, '5m'),
    )
    .addHelpText(
      'after',
      examples(
        'coracle apply -f examples/hello.yaml',
        'coracle apply -k overlays/dev',
        'helm template ./chart | coracle apply -f -',
      ),
    )
    .action(async (options: ApplyOptions, command: Command) => {
      if (!options.filename && !options.kustomize) command.error('error: say what to apply, with -f or -k');
      const onWarning = (text: string) =>
        console.error(`${paint('yellow', 'warning:', process.stderr)} ${printable(text)}`);
      const troubles = await withCluster({ ...options, onWarning, announceOn: process.stdout }, (client, namespace) =>
        apply(client, namespace, options),
      );
      printDiagnoses(troubles);
      if (troubles.length > 0) process.exitCode = 1;
    });
}

function printDiagnoses(diagnoses: readonly Diagnosis[]): void {
  for (const diagnosis of withoutRepeats(diagnoses)) console.log(`\n${formatDiagnosis(diagnosis)}`);
}

async function read({ filename = [], kustomize }: ApplyOptions): Promise<Manifest[]> {
  const { parseManifests, readManifests } = await import('@coracle/client/manifests');
  if (!kustomize) return readManifests(filename);
  const [program, verb] = findProgram('kubectl') ? ['kubectl', 'kustomize'] : ['kustomize', 'build'];
  if (!findProgram(program)) throw new Error('-k needs kubectl or kustomize on PATH');
  const manifests = parseManifests(await run(program, [verb, '--', kustomize]), `${program} ${verb} ${kustomize}`);
  if (manifests.length === 0) throw new Error(`there are no objects in ${kustomize}`);
  return manifests;
}

/** Returns the diagnoses of what does not serve. */
async function apply(client: Client, namespace: string, options: ApplyOptions): Promise<Diagnosis[]> {
  const [all, { Applier, follow, idleHelmHook, labelOf, labelOfObject }] = await Promise.all([
    read(options),
    import('@coracle/journey'),
  ]);
  const width = Math.max(...all.map(({ object }) => object.kind.length + 1 + (object.metadata?.name?.length ?? 0)));
  const print = linePrinter(width);
  const manifests = all.filter(({ object }) => !idleHelmHook(object));
  for (const { object } of all) {
    const hook = idleHelmHook(object);
    if (hook)
      print(
        labelOf(object.kind, object.metadata.name ?? ''),
        paint('dim', `- left out: it is a Helm hook for ${printable(hook)}`),
      );
  }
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

  const deadline = Date.now() + options.timeout;
  const followed = await follow(client, applied, {
    signal: interruption(),
    timeoutMs: options.timeout,
    onProgress: progressPrinter(print),
    onTrouble(diagnoses) {
      printDiagnoses(diagnoses);
      const seconds = Math.max(0, Math.round((deadline - Date.now()) / 1000));
      console.log(
        `\nThis may pass, so coracle waits up to ${seconds} s more. Ctrl-C ends the wait, and undoes nothing.\n`,
      );
    },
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

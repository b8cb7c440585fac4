// Applying manifests and following them, with a line for each step: for `apply`, and for the manifests of `up`.
import { messageOf } from '@coracle/api';
import type { Client } from '@coracle/client';
import { type Manifest, parseManifests } from '@coracle/client/manifests';
import { findProgram, run } from '@coracle/cluster';
import { type Applied, Applier, type Diagnosis, follow, idleHelmHook, labelOf, labelOfObject } from '@coracle/journey';
import { paint, printable } from '../terminal.ts';
import { aimed, type Target } from './aim.ts';
import { formatDiagnosis, formatStep, harmless } from './diagnosis.ts';

export { readManifests } from '@coracle/client/manifests';

export function printDiagnoses(diagnoses: readonly Diagnosis[]): void {
  for (const diagnosis of withoutRepeats(diagnoses)) console.log(`\n${formatDiagnosis(diagnosis)}`);
}

export async function buildKustomization(folder: string): Promise<Manifest[]> {
  const [program, verb] = findProgram('kubectl') ? ['kubectl', 'kustomize'] : ['kustomize', 'build'];
  if (!findProgram(program)) throw new Error(`the kustomization in ${folder} needs kubectl or kustomize on PATH`);
  const manifests = parseManifests(await run(program, [verb, '--', folder]), `${program} ${verb} ${folder}`);
  if (manifests.length === 0) throw new Error(`there are no objects in ${folder}`);
  return manifests;
}

/** Stores manifests, in one lot or several, and follows what it has stored. */
export class Rollout {
  readonly #client: Client;
  readonly #applier: Applier;
  readonly #print: Print;
  readonly #target: Target;

  /** `all` are the manifests that it will be given. */
  constructor(client: Client, namespace: string, all: readonly Manifest[], target: Target) {
    this.#client = client;
    this.#target = target;
    this.#applier = new Applier(client, namespace);
    this.#print = linePrinter(
      Math.max(...all.map(({ object }) => object.kind.length + 1 + (object.metadata?.name?.length ?? 0))),
    );
  }

  /** With `onlyNamespace`, an object of another namespace is an error. */
  async store(all: readonly Manifest[], onlyNamespace?: string): Promise<{ applied: Applied[]; refused: Diagnosis[] }> {
    const manifests = this.#withoutHelmHooks(all);
    const objects = manifests.map(({ object }) => object);
    for (const [index, { object, source }] of manifests.entries()) {
      const own = object.metadata?.namespace;
      if (own && onlyNamespace && own !== onlyNamespace)
        failAt(source)(`its namespace is ${own}, but -n says ${onlyNamespace}`);
      await this.#applier.check(object, objects.slice(0, index)).catch(failAt(source));
    }

    const applied: Applied[] = [];
    const refused: Diagnosis[] = [];
    for (const { object, source } of manifests) {
      const outcome = await this.#applier.apply(object).catch(failAt(source));
      if ('object' in outcome) {
        applied.push(outcome);
        this.#print(labelOfObject(outcome.object), `${paint('green', '✓')} applied`);
      } else {
        refused.push({ ...outcome, notes: [`It is at ${source}.`] });
        this.#print(outcome.subject, paint('red', `✗ refused at ${outcome.step}`));
      }
    }
    return { applied, refused: aimed(refused, this.#target) };
  }

  #withoutHelmHooks(all: readonly Manifest[]): Manifest[] {
    return all.filter(({ object }) => {
      const hook = idleHelmHook(object);
      const label = labelOf(object.kind, object.metadata.name ?? '');
      if (hook) this.#print(label, paint('dim', `- left out: it is a Helm hook for ${printable(hook)}`));
      return !hook;
    });
  }

  /** Returns the diagnoses of what does not serve. */
  async follow(applied: readonly Applied[], timeoutMs: number, signal: AbortSignal): Promise<Diagnosis[]> {
    const deadline = Date.now() + timeoutMs;
    const followed = await follow(this.#client, applied, {
      signal,
      timeoutMs,
      onProgress: progressPrinter(this.#print),
      onTrouble: (diagnoses) => {
        printDiagnoses(aimed(diagnoses, this.#target));
        const seconds = Math.max(0, Math.round((deadline - Date.now()) / 1000));
        console.log(
          `\nThis may pass, so coracle waits up to ${seconds} s more. Ctrl-C ends the wait, and undoes nothing.\n`,
        );
      },
      onDeleted: (object) => this.#print(labelOfObject(object), 'has been deleted'),
    });
    const troubles = followed.filter(({ healthy }) => !healthy);
    return aimed(troubles, this.#target);
  }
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

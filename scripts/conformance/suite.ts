// Kubernetes' `e2e.test`, which is a Ginkgo suite in one program.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../test/support/commands.ts';

export interface Result {
  readonly name: string;
  /** Why it did not pass. A test that skips itself has shown nothing, and so has not passed. */
  readonly failure: string | undefined;
  readonly log: string;
}

interface SpecReport {
  ContainerHierarchyTexts: string[] | null;
  LeafNodeType: string;
  LeafNodeText: string;
  State: string;
  Failure?: { Message?: string };
}

const nameOf = (spec: SpecReport) =>
  [...(spec.ContainerHierarchyTexts ?? []), spec.LeafNodeText].filter(Boolean).join(' ');
const exactly = (name: string) => ` ${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`;

export class Suite {
  readonly #program: string;
  readonly #logFolder: string;
  readonly #signal: AbortSignal;
  #runs = 0;

  constructor(program: string, logFolder: string, signal: AbortSignal) {
    this.#signal = signal;
    this.#program = program;
    this.#logFolder = logFolder;
  }

  async list(focus: string): Promise<string[]> {
    const { specs, log } = await this.#invoke(['--ginkgo.dry-run', `--ginkgo.focus=${focus}`]);
    if (specs.length === 0) throw new Error(`${this.#program} listed no tests. Its output is in ${log}`);
    return [...new Set(specs.filter(({ State }) => State === 'passed').map(nameOf))];
  }

  /** Runs these tests one after another, in one process. */
  async run(names: readonly string[], flags: readonly string[]): Promise<Result[]> {
    const { specs, log } = await this.#invoke([...flags, ...names.map((name) => `--ginkgo.focus=${exactly(name)}`)]);
    return names.map((name) => {
      const runs = specs.filter((spec) => nameOf(spec) === name);
      const failed = runs.find(({ State }) => State !== 'passed');
      if (runs.length === 0) return { name, log, failure: 'the suite ended without a report' };
      return { name, log, failure: failed && `${failed.State}: ${failed.Failure?.Message ?? 'it did not run'}` };
    });
  }

  async #invoke(flags: readonly string[]): Promise<{ specs: SpecReport[]; log: string }> {
    const stem = join(this.#logFolder, String(this.#runs++));
    const [report, log] = [`${stem}.json`, `${stem}.log`];
    const common = ['--provider=skeleton', '--ginkgo.no-color', '--ginkgo.v', `--ginkgo.json-report=${report}`];
    const { stdout, stderr } = await attempt(this.#program, [...common, ...flags], { signal: this.#signal });
    writeFileSync(log, stdout + stderr);
    const suites: { SpecReports: SpecReport[] | null }[] = existsSync(report)
      ? JSON.parse(readFileSync(report, 'utf8'))
      : [];
    const specs = suites.flatMap(({ SpecReports }) => SpecReports ?? []);
    rmSync(report, { force: true });
    return { specs: specs.filter(({ LeafNodeType }) => LeafNodeType === 'It'), log };
  }
}

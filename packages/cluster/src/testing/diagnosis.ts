// What to read when a test has failed.
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { lastLogLines, logFile, loggedComponents } from '../parts/supervisor/logs.ts';
import { coracleCommand } from '../system/installation.ts';

const WHY_TIMEOUT_MS = 60_000;
const MAX_LINES_READ = 2000;
const MAX_LINES_SHOWN = 10;
const MAX_LINE_LENGTH = 600;

/** Its exit code only repeats whether something is stuck. */
function whyAll(folder: DataFolder): Promise<string> {
  const [program, ...args] = coracleCommand('why', '--all', '--all-namespaces', `--kubeconfig=${folder.kubeconfig}`);
  return new Promise((resolve) => {
    execFile(program, args, { timeout: WHY_TIMEOUT_MS }, (error, stdout, stderr) =>
      resolve(`${stdout}${stderr}`.trim() || `It gave no answer: ${error?.message}`),
    );
  });
}

/** A line that is not JSON comes from a crash. etcd warns of every slow disk, so only its errors count. */
function isProblem(component: string, line: string): boolean {
  if (!/^(apiserver|controller-manager|scheduler|nodeagent)/.test(component))
    return /"level":"(error|fatal|panic)"|level=(error|fatal)/.test(line);
  return !/^\{"level":"(debug|info)"/.test(line);
}

export class Diagnosis {
  readonly #folder: DataFolder;
  #logSizes = new Map<string, number>();

  constructor(folder: DataFolder) {
    this.#folder = folder;
  }

  /** Leaves out what has been logged so far. */
  beginAnew(): void {
    const sizeOf = (name: string) => statSync(logFile(this.#folder, name), { throwIfNoEntry: false })?.size ?? 0;
    this.#logSizes = new Map(loggedComponents(this.#folder).map((name) => [name, sizeOf(name)]));
  }

  async report(): Promise<string> {
    const problems = loggedComponents(this.#folder).flatMap((name) =>
      lastLogLines(this.#folder, name, MAX_LINES_READ, this.#logSizes.get(name))
        .filter((line) => isProblem(name, line))
        .slice(-MAX_LINES_SHOWN)
        .map((line) => `${name}: ${line.slice(0, MAX_LINE_LENGTH)}`),
    );
    const logged = problems.length > 0 ? ['The components logged:', ...problems] : ['The components logged no error.'];
    return ['coracle why --all -A:', await whyAll(this.#folder), '', ...logged].join('\n');
  }
}

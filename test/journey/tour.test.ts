// Takes the tour: runs each command of docs/tour in order on one cluster, and compares what it prints with the page.
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { expect } from 'vitest';
import { attempt, clusterTest, coracleEntry, eventually, type TestCluster } from '../support/index.ts';
import { upstreamProgram } from '../support/upstream.ts';

const root = resolve(import.meta.dirname, '../..');
const tour = join(root, 'docs/tour');
const chapters = readdirSync(tour)
  .filter((file) => /^\d+-.*\.md$/.test(file))
  .sort();

/** These change nothing, so they are repeated until the cluster has got as far as the page. All others run once. */
const READS = /^(\w+=\$\(|sudo )?(kubectl (get|auth|wait|rollout status|exec \S+ -- wget)|coracle (why|status)|curl)\b/;
const READ_TIMEOUT_MS = 120_000;
const TOUR_TIMEOUT_MS = 600_000;

/** What differs from run to run. */
const MASKS: [RegExp, string][] = [
  [/\bhello-[a-z0-9]{8,10}-[a-z0-9]{5}\b/g, 'POD'],
  [/\bhello-[a-z0-9]{8,10}\b/g, 'REPLICASET'],
  [/\bhello-[a-z0-9]{5}\b/g, 'SLICE'],
  [/\bnode-\d\b/g, 'NODE'],
  [/\b\d+(\.\d+){3}\b/g, 'ADDRESS'],
  [/\b(\d+[hms])+\b/g, 'AGE'],
  [/"resourceVersion":"\d+"/g, 'VERSION'],
  [/\d+ +ready$/gm, 'PID ready'],
  // Older versions of kubectl do not say this.
  [/ from default namespace/g, ''],
  [/^Waiting for deployment .*\n/gm, ''],
  [/ +/g, ' '],
  [/ $/gm, ''],
];

const masked = (output: string) => MASKS.reduce((text, [pattern, mask]) => text.replace(pattern, mask), output).trim();

/** In a `console` block, a command follows `$ `, goes on after a backslash, and is followed by what it prints. */
function stepsOf(markdown: string): { command: string; output: string }[] {
  const blocks = [...markdown.matchAll(/^```console\n(.*?)^```/gms)].map(([, block = '']) => block);
  return blocks
    .flatMap((block) => block.split(/^\$ /m).slice(1))
    .map((step) => {
      const end = step.search(/(?<!\\)\n/);
      return { command: step.slice(0, end), output: step.slice(end) };
    });
}

/** Each command has a shell of its own, and a file carries the reader's variables from one to the next. */
async function run({ folder, kubeconfig }: TestCluster, command: string): Promise<string> {
  const script = `exec 2>&1
    sudo() { "$@"; }
    coracle() { "$TOUR_NODE" "$TOUR_CORACLE" "$@"; }
    [ -f "$TOUR_VARIABLES" ] && . "$TOUR_VARIABLES"
    set -a
    ${command}
    export -p >"$TOUR_VARIABLES"`;
  const env = {
    PATH: [dirname(upstreamProgram('kubectl') ?? ''), process.env.PATH].join(delimiter),
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: folder.path('run', 'kubectl'),
    CORACLE_DIR: folder.root,
    NO_COLOR: '1',
    TOUR_NODE: process.execPath,
    TOUR_CORACLE: coracleEntry,
    TOUR_VARIABLES: folder.path('run', 'tour-variables'),
  };
  return (await attempt('sh', ['-c', script], { cwd: root, env })).stdout;
}

const test = clusterTest({ nodes: 2, images: [] }, ['kubectl', 'curl']);

test('every chapter prints what its page shows', { timeout: TOUR_TIMEOUT_MS }, async ({ cluster }) => {
  for (const page of ['README.md', ...chapters]) {
    const steps = stepsOf(readFileSync(join(tour, page), 'utf8'));
    expect(steps, `the commands of ${page}`).not.toEqual([]);
    for (const { command, output } of steps) {
      const check = async () => expect(masked(await run(cluster, command)), `${page}: ${command}`).toBe(masked(output));
      await (READS.test(command) ? eventually(check, READ_TIMEOUT_MS) : check());
    }
  }
});

// `npm run bench -- [control-plane] [load] [nodes] [images] [scale] [failover] [service-rules] [network-policies] [page]
// [client-go --program FILE] [testing] [start] [crashtest] [crashtest-tsx] [hostile]`
// with `[--runs 3] [--without-upstream] [--as-admin] [--nodes 1000] [--only PATTERN] [--chart FILE]`
import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { type Comparison, comparisonsIn, renderChart } from './chart.ts';
import { measureClientGo } from './client-go.ts';
import { measureControlPlane } from './control-plane.ts';
import { measureCrashTest, measureCrashTestWithTsx } from './crashtest.ts';
import { measureFailover } from './failover.ts';
import { reportHostile } from './hostile.ts';
import { measureImages } from './images.ts';
import { measureLoad } from './load.ts';
import { measureNetworkPolicies } from './network-policies.ts';
import { measureNodes } from './nodes.ts';
import { measurePage } from './page.ts';
import { type Figures, renderTable } from './report.ts';
import { measureScale } from './scale.ts';
import { measureServiceRules } from './service-rules.ts';
import { measureStart } from './start.ts';
import { controlPlanes, type System } from './systems.ts';
import { measureTesting } from './testing.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'as-admin': { type: 'boolean' },
    chart: { type: 'string', default: '.cache/bench.svg' },
    nodes: { type: 'string', default: '1000' },
    only: { type: 'string', default: '' },
    program: { type: 'string' },
    runs: { type: 'string', default: '3' },
    'without-upstream': { type: 'boolean' },
  },
});

async function onBothSystems(measure: (start: () => Promise<System>) => Promise<Figures>) {
  const columns: Record<string, Figures> = {};
  for (const [name, start] of Object.entries(controlPlanes)) {
    if (name !== 'Upstream' || !values['without-upstream']) columns[name] = await measure(start);
  }
  return columns;
}

/** One run of each column of a table. */
const suites: Record<string, () => Promise<Record<string, Figures>>> = {
  'control-plane': () => onBothSystems(measureControlPlane),
  load: () => onBothSystems((start) => measureLoad(start, values['as-admin'])),
  'client-go': () => onBothSystems((start) => measureClientGo(start, values.program)),
  images: async () => ({ Coracle: await measureImages() }),
  scale: async () => ({ Coracle: await measureScale(Number(values.nodes)) }),
  crashtest: async () => ({ Coracle: await measureCrashTest() }),
  'crashtest-tsx': async () => ({ Coracle: await measureCrashTestWithTsx() }),
  failover: async () => ({ Coracle: await measureFailover() }),
  'service-rules': async () => ({ Coracle: await measureServiceRules() }),
  'network-policies': async () => ({ Coracle: await measureNetworkPolicies() }),
  page: async () => ({ Coracle: await measurePage() }),
  testing: async () => ({ Coracle: await measureTesting() }),
  start: () => measureStart(!values['without-upstream']),
  async nodes() {
    const { coracle, containerd } = await measureNodes();
    return { Coracle: coracle, 'containerd alone': containerd };
  },
};

const runs = Number(values.runs);
if (!Number.isInteger(runs) || runs < 1) throw new Error(`--runs must be a whole number above 0, not ${values.runs}`);

const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node.js ${process.version}`;
console.log(machine);
const comparisons: Comparison[] = [];
for (const name of positionals.length > 0 ? positionals : ['control-plane', 'start', 'nodes']) {
  if (name === 'hostile') {
    if (!(await reportHostile(runs, new RegExp(values.only, 'i')))) process.exitCode = 1;
    continue;
  }
  const suite = suites[name];
  if (!suite) throw new Error(`there is no benchmark ${name}; choose from ${Object.keys(suites).join(', ')}, hostile`);
  const columns: Record<string, Figures[]> = {};
  for (let run = 1; run <= runs; run++) {
    console.error(`${name}: run ${run} of ${runs}`);
    for (const [column, figures] of Object.entries(await suite()))
      columns[column] = [...(columns[column] ?? []), figures];
  }
  console.log(`\nMedians of ${runs}\n\n${renderTable(columns)}`);
  comparisons.push(...comparisonsIn(columns));
}
if (comparisons.length > 0) {
  mkdirSync(dirname(values.chart), { recursive: true });
  writeFileSync(values.chart, renderChart(comparisons, `Medians of ${runs} on ${machine}`));
  console.log(`\nThe chart is in ${values.chart}`);
}

import { isDeleting, isNodeReady, isPodReady, type Pod, type Trace } from '@coracle/api';
import { type Diagnosis, type Evidence, type Finding, plural, STEPS, type StepState } from '../diagnosis.ts';
import { type Branch, caveatsOf, type Moment, toTree } from '../trace/trace.ts';
import { html, type Markup } from './html.ts';
import type { Overview } from './overview.ts';

export interface SelectedSubject {
  subject: string;
  namespace: string;
}

/** Each part is either there, or the reason why it is not. */
export interface Detail extends SelectedSubject {
  diagnosis: Diagnosis | string;
  trace: Trace | string;
}

type Linker = (selection: SelectedSubject) => string;

const MAX_PODS_ON_NODE = 40;
const MARKS = { passed: '✓', waiting: '…', stuck: '✕', unreached: '', skipped: '' };

const stateOf = ({ healthy, stuck }: Diagnosis) => (healthy ? 'passed' : stuck ? 'stuck' : 'waiting');
const aside = (text: string) => html`<p class="quiet">${text}</p>`;
const andMore = (all: number, shown: number) => all > shown && aside(`And ${all - shown} more.`);

export function view(overview: Overview, detail: Detail | undefined, link: Linker): Markup {
  const { workloads, workloadCount, nodes, nodeCount } = overview;
  return html`
    <section id="workloads">
      <h2>Workloads</h2>
      ${workloads.length > 0 ? workloadTable(workloads, detail, link) : aside('None yet. Try: coracle apply -f examples/hello.yaml')}
      ${andMore(workloadCount, workloads.length)}
    </section>
    <section id="nodes">
      <h2>Nodes</h2>
      ${nodes.length > 0 ? nodes.map((node) => nodeCard(node, link)) : aside('None to be seen.')}
      ${andMore(nodeCount, nodes.length)}
    </section>
    ${detail && detailSection(detail)}`;
}

function workloadTable(workloads: readonly Diagnosis[], selected: SelectedSubject | undefined, link: Linker): Markup {
  const firstShown = STEPS.indexOf('storage');
  const row = (each: Diagnosis) => {
    const isSelected = each.subject === selected?.subject && each.namespace === selected.namespace;
    // The five gates of the API server share one column.
    const gate = each.steps.slice(0, firstShown).find(({ state }) => state === 'stuck');
    const cells = each.steps.slice(firstShown).map((step, index) => stepCell(index === 0 ? (gate ?? step) : step));
    return html`<tr aria-selected="${String(isSelected)}">
      <td><a href="${link(each)}">${each.subject}</a> <span class="quiet">${each.namespace}</span></td>
      ${cells}
      <td class="verdict ${stateOf(each)}">${each.reason}</td>
    </tr>`;
  };
  const headings = ['accepted', ...STEPS.slice(firstShown + 1)].map((step) => html`<th class="step">${step}</th>`);
  return html`<table><thead><tr><th></th>${headings}<th></th></tr></thead><tbody>${workloads.map(row)}</tbody></table>`;
}

function stepCell({ step, state, detail }: StepState): Markup {
  const label = `${step}: ${state}${detail ? ` (${detail})` : ''}`;
  return html`<td class="step ${state}"><span role="img" aria-label="${label}" title="${label}">${MARKS[state]}</span></td>`;
}

function nodeCard({ name, node, pods }: Overview['nodes'][number], link: Linker): Markup {
  const state =
    node && (isNodeReady(node) ? html`<span class="passed">Ready</span>` : html`<span class="stuck">NotReady</span>`);
  const traits = [
    node?.spec.unschedulable && 'cordoned',
    node?.metadata.labels?.['coracle.dev/simulated'] && 'simulated',
    plural(pods.length, 'pod'),
  ];
  const chip = (pod: Pod) => {
    const { name, namespace } = pod.metadata;
    const [state, word] = isDeleting(pod)
      ? ['quiet', 'Terminating']
      : isPodReady(pod)
        ? ['passed', 'Ready']
        : ['waiting', 'not Ready'];
    const href = link({ subject: `pod/${name}`, namespace });
    return html`<a class="pod ${state}" href="${href}" title="${namespace}/${name}: ${word}">${name}</a>`;
  };
  return html`<article>
    <h3>${name} ${state} <span class="quiet">${traits.filter(Boolean).join(', ')}</span></h3>
    ${pods.slice(0, MAX_PODS_ON_NODE).map(chip)} ${andMore(pods.length, MAX_PODS_ON_NODE)}
  </article>`;
}

function detailSection({ subject, diagnosis, trace }: Detail): Markup {
  return html`<section id="detail">
    <h2>${subject}</h2>
    ${typeof diagnosis === 'string' ? aside(diagnosis) : explanation(diagnosis)}
    ${typeof trace === 'string' ? aside(`No trace: ${trace}`) : waterfall(trace)}
  </section>`;
}

function explanation({ findings, notes, unseen }: Diagnosis): Markup {
  const card = ({ step, isStuck, reason, message, pods = [], evidence = [], commands = [] }: Finding) =>
    html`<div class="finding ${isStuck ? 'stuck' : 'waiting'}">
      <h3>${isStuck ? 'Stuck' : 'Waiting'} at ${step}: ${reason} <span class="quiet">${pods.length > 1 ? plural(pods.length, 'pod') : pods[0]}</span></h3>
      <p>${message}</p>
      ${evidence.map(evidenceTable)} ${commands.map((command) => html`<code>${command}</code>`)}
    </div>`;
  return html`${findings.slice(0, 5).map(card)} ${notes.map(aside)} ${unseen.map((what) => aside(`Could not see ${what}`))}`;
}

function evidenceTable({ title, columns, rows }: Evidence): Markup {
  return html`<table class="evidence">
    <caption>${title}</caption>
    ${columns && html`<tr>${columns.map((column) => html`<th>${column}</th>`)}</tr>`}
    ${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}
  </table>`;
}

function waterfall(trace: Trace): Markup {
  const flatten = (branch: Branch, depth: number): { label?: string; depth: number; moment: Moment }[] => [
    ...branch.moments.map((moment, index) => ({ label: index === 0 ? branch.label : undefined, depth, moment })),
    ...branch.branches.flatMap((each) => flatten(each, depth + 1)),
  ];
  const rows = toTree(trace).flatMap((root) => flatten(root, 0));
  const total = Math.max(1, ...rows.map(({ moment }) => moment.at));
  const percent = (milliseconds: number) => ((99.5 * milliseconds) / total).toFixed(2);
  const row = ({ label, depth, moment: { from, at, summary, writer, details } }: (typeof rows)[number]) =>
    html`<tr class="${label ? 'first' : 'later'}" title="${[summary, ...details].join('\n')}">
      <td>${label && '\u2003'.repeat(depth) + label}</td>
      <td class="summary">${summary}</td>
      <td class="quiet">${writer}</td>
      <td class="time">${Math.round(at)} ms</td>
      <td class="bar"><svg aria-hidden="true"><rect x="${percent(from)}%" width="${percent(Math.max(at - from, total / 200))}%" height="100%" rx="2"/></svg></td>
    </tr>`;
  return html`<table class="waterfall"><caption>The latest change</caption>${rows.map(row)}</table>${caveatsOf(trace).map(aside)}`;
}

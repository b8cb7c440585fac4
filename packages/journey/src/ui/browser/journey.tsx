import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Diagnosis, type Evidence, type Finding, plural } from '../../diagnosis.ts';
import { type Detail, STAGES, stagesOf } from '../protocol.ts';
import { Coloured } from './coloured.tsx';
import { nameOf } from './filter.ts';
import { Asides, Link, Mark } from './parts.tsx';
import { selecting } from './place.ts';
import { useHeldWhileSelected } from './selection.ts';

const MAX_FINDINGS = 10;

export function JourneyTab({ diagnosis, pods, podCount }: Detail) {
  return (
    <>
      <Steps steps={diagnosis.steps} />
      <Findings diagnosis={diagnosis} />
      <Asides texts={[...diagnosis.notes, ...diagnosis.unseen.map((what) => `Could not see ${what}`)]} />
      {pods.length > 0 && <PodTable pods={pods} podCount={podCount} />}
    </>
  );
}

function Steps({ steps }: Pick<Diagnosis, 'steps'>) {
  return (
    <ol class="steps" aria-label="Journey">
      {stagesOf(steps).map(({ step, state, detail }, index) => (
        <li key={STAGES[index]} class={state}>
          <Mark state={state} />
          <b>{index === 0 && state === 'passed' ? STAGES[0] : step}</b>
          <span title={detail}>{state === 'passed' && detail}</span>
        </li>
      ))}
    </ol>
  );
}

function Findings({ diagnosis }: { diagnosis: Diagnosis }) {
  const element = useRef<HTMLDivElement>(null);
  const { findings, message } = useHeldWhileSelected(element, diagnosis);
  const isBehind = JSON.stringify(findings) !== JSON.stringify(diagnosis.findings);
  return (
    <div ref={element} class="findings">
      {findings.length === 0 && (
        <article class="finding healthy">
          <h3>{message}</h3>
        </article>
      )}
      {findings.slice(0, MAX_FINDINGS).map((finding, index) => (
        // By its place, so that a card keeps the focus and its scroll when its reason changes.
        <FindingCard key={index} finding={finding} />
      ))}
      {findings.length > MAX_FINDINGS && <p class="aside">And {findings.length - MAX_FINDINGS} more.</p>}
      <p class="held" role="status">
        {isBehind && 'There is news. This explanation waits while its text is selected.'}
      </p>
    </div>
  );
}

function FindingCard({ finding }: { finding: Finding }) {
  const { step, isStuck, isUnknown, reason, message, pods = [], evidence = [], commands = [] } = finding;
  const word = isStuck ? 'Stuck' : isUnknown ? 'Unknown' : 'Waiting';
  return (
    <article class={`finding ${word.toLowerCase()}`}>
      <h3>
        {word} at {step}: {reason} <span class="quiet">{pods.length > 1 ? plural(pods.length, 'pod') : pods[0]}</span>
      </h3>
      <p>{message}</p>
      <div>
        {commands.map((command, index) => (
          <Command key={index} command={command} />
        ))}
      </div>
      {evidence.map((each, index) => (
        <EvidenceTable key={index} {...each} />
      ))}
    </article>
  );
}

function Command({ command }: { command: string }) {
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState('');
  useLayoutEffect(() => setOutcome(''), [command]);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(command);
      setOutcome('Copied');
    } catch {
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setOutcome('Press Ctrl-C');
    }
  }
  return (
    <div class="command">
      <code ref={code}>{command}</code>
      <button type="button" aria-live="polite" onClick={copy} onBlur={() => setOutcome('')}>
        {outcome || 'Copy'}
      </button>
    </div>
  );
}

function EvidenceTable({ title, columns, rows }: Evidence) {
  return (
    <figure class="evidence">
      <figcaption>{title}</figcaption>
      <div class="sideways">
        <table>
          {columns && (
            <thead>
              <tr>
                {columns.map((column) => (
                  <th key={column}>{column}</th>
                ))}
              </tr>
            </thead>
          )}
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                {row.map((cell, at) => (
                  <td key={at}>
                    <Coloured text={cell} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </figure>
  );
}

function PodTable({ pods, podCount }: Pick<Detail, 'pods' | 'podCount'>) {
  return (
    <section class="pods">
      <h3>{podCount > pods.length ? `${pods.length} of ${podCount} pods` : plural(podCount, 'pod')}</h3>
      <ul>
        {pods.map((pod) => (
          <li key={pod.subject}>
            <Mark state={pod.state} />
            <Link to={selecting(pod)}>{nameOf(pod.subject)}</Link>
            <span class="quiet">
              {[pod.word, pod.restarts > 0 && plural(pod.restarts, 'restart'), pod.node].filter(Boolean).join(' · ')}
            </span>
            <Link to={{ tab: 'logs', log: `${nameOf(pod.subject)}/${pod.containers[0]}`, previous: '' }}>Logs</Link>
          </li>
        ))}
      </ul>
    </section>
  );
}

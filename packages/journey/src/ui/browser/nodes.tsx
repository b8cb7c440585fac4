import { plural } from '../../diagnosis.ts';
import type { Answer, NodeList } from '../protocol.ts';
import { Blank, count, isGiven, Link, Mark, PodDots, Unanswered } from './parts.tsx';
import { selecting } from './place.ts';

export function NodesView({ nodes: answer }: { nodes: Answer<NodeList> | undefined }) {
  if (!isGiven(answer)) return <Unanswered answer={answer} />;
  const { nodes, nodeCount } = answer;
  if (nodes.length === 0) return <Blank title="No nodes to be seen" />;
  return (
    <div class="pane">
      <div class="cards">
        {nodes.map(({ name, state, traits, pods, podCount }) => (
          <article key={name} class={`card ${state}`}>
            <h3>
              <Mark state={state} /> <Link to={selecting({ subject: `node/${name}`, namespace: '' })}>{name}</Link>
            </h3>
            <p class="quiet">{[...traits, plural(podCount, 'pod')].join(' · ')}</p>
            <PodDots pods={pods} />
            {podCount > pods.length && <p class="quiet">and {count(podCount - pods.length)} more</p>}
          </article>
        ))}
      </div>
      {nodeCount > nodes.length && (
        <p class="aside">
          These are {nodes.length} of {count(nodeCount)} nodes, those that are not Ready first. Search finds the others.
        </p>
      )}
    </div>
  );
}

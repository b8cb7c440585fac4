import { useRef } from 'preact/hooks';
import { type Answer, type Lane, MAP_COLUMNS, type MapBox, type NamespaceMap, type Status } from '../protocol.ts';
import { asOutline, COLUMN_WIDTH, inColumns, type Layout } from './lane-layout.ts';
import { Blank, count, isGiven, Link, Mark, PodDots, Unanswered } from './parts.tsx';
import { type Place, selecting } from './place.ts';
import { useSize } from './size.ts';

const MIN_WIDTH_FOR_COLUMNS = 720;

interface Props {
  place: Place;
  map: Answer<NamespaceMap> | undefined;
  status: Status | undefined;
}

export function MapView({ place, map, status }: Props) {
  if (status && !status.scope && !place.namespace) {
    return (
      <Blank title="A map shows one namespace">
        <p class="chips">
          {status.namespaces.map((namespace) => (
            <Link key={namespace} to={{ namespace }}>
              {namespace}
            </Link>
          ))}
        </p>
      </Blank>
    );
  }
  if (!isGiven(map)) return <Unanswered answer={map} />;
  if (map.lanes.length === 0)
    return <Blank title={place.q ? 'Nothing matches' : `Nothing to draw in ${map.namespace}`} />;
  return <Lanes {...map} chosen={place.subject} />;
}

function Lanes({ namespace, lanes, laneCount, chosen }: NamespaceMap & { chosen: string }) {
  const pane = useRef<HTMLDivElement>(null);
  const isWide = useSize(pane).width >= MIN_WIDTH_FOR_COLUMNS;
  const layOut = isWide ? inColumns : asOutline;
  return (
    <div ref={pane} class="pane">
      <div class="lanes">
        {isWide && (
          <div class="columns" aria-hidden="true">
            {MAP_COLUMNS.map((column) => (
              <span key={column} style={{ width: `${COLUMN_WIDTH}%` }}>
                {column}
              </span>
            ))}
          </div>
        )}
        {lanes.map((lane) => (
          <LaneDrawing key={lane.id} lane={lane} layout={layOut(lane.boxes)} namespace={namespace} chosen={chosen} />
        ))}
        {laneCount > lanes.length && (
          <p class="aside">
            These are {lanes.length} of {count(laneCount)} applications, the broken ones first. Search finds the others.
          </p>
        )}
      </div>
    </div>
  );
}

interface Surroundings {
  layout: Layout;
  namespace: string;
  chosen: string;
}

function LaneDrawing({ lane, ...surroundings }: Surroundings & { lane: Lane }) {
  const { height, spots, connect } = surroundings.layout;
  const curves = lane.links.flatMap((link) => {
    const [from, to] = [spots.get(link.from), spots.get(link.to)];
    return from && to ? { ...connect(from, to), key: `${link.from} ${link.to}`, fault: link.fault } : [];
  });
  // The keyboard goes through them in the order of the traffic.
  const boxes = lane.boxes.toSorted((a, b) => MAP_COLUMNS.indexOf(a.column) - MAP_COLUMNS.indexOf(b.column));
  const broken = curves.filter(({ fault }) => fault);
  return (
    <section class="lane" aria-label={lane.id}>
      <div class="drawing" style={{ height: `${height}px` }}>
        <svg class="links" viewBox={`0 0 100 ${height}`} preserveAspectRatio="none" aria-hidden="true">
          {curves.map(({ key, path, fault }) => (
            <path key={key} d={path} class={fault ? 'broken' : ''} data-link={key} />
          ))}
        </svg>
        {broken.map(({ key, x, y, fault }) => (
          <span key={key} class="break" title={fault} style={{ left: `${x}%`, top: `${y}px` }}>
            <Mark state="stuck" />
          </span>
        ))}
        {boxes.map((box) => (
          <Box key={box.id} box={box} {...surroundings} />
        ))}
      </div>
      {[...new Set(lane.links.map(({ fault }) => fault))].filter(Boolean).map((fault) => (
        <p key={fault} class="fault">
          {fault}
        </p>
      ))}
      {lane.moreBoxes > 0 && <p class="aside">And {count(lane.moreBoxes)} more that are not drawn.</p>}
    </section>
  );
}

function Box({ box, layout, namespace, chosen }: Surroundings & { box: MapBox }) {
  const { id, title, caption, state, subject, pods } = box;
  const spot = layout.spots.get(id);
  const attributes = {
    class: `box ${state}`,
    title: `${title}\n${caption}`,
    style: { left: `${spot?.x}%`, top: `${spot?.y}px`, width: `${layout.boxWidth}%` },
  };
  const content = (
    <>
      <b>
        {!pods && state !== 'unchecked' && <Mark state={state} />} {title}
      </b>
      {pods ? <PodDots pods={pods} /> : <span>{caption}</span>}
    </>
  );
  if (!subject) return <div {...attributes}>{content}</div>;
  return (
    <Link {...attributes} to={selecting({ subject, namespace })} aria-current={subject === chosen}>
      {content}
    </Link>
  );
}

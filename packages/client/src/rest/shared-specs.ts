// The pods of one template have equal specs, but for their nodes. A spec is most of a pod, so a component that follows
// all pods saves most of its parsing, and of its memory, by keeping one copy of each.
import { BoundedMap, isPlainObject, parseJson } from '@coracle/api';

const MAX_POD_LENGTH = 32 * 1024;
const MAX_SPECS = 128;
const [BEFORE_SPEC, AFTER_SPEC] = ['},"spec":{', '},"status":{'];
const NODE_NAME = /,"nodeName":"([\w.-]+)"/;

type Fields = Record<string, unknown>;

/** By their JSON, with an empty `nodeName` if they have one. */
const specs = new BoundedMap<string, Fields>(MAX_SPECS);

/**
 * Gives what `parseJson` gives for a watch event of a pod. What is below the pod's `spec` may be shared with other pods.
 * The text is cut by guessing, and a guess counts only if both pieces parse and each stand-in turns up in its place.
 */
export function parsePodEvent(line: string): unknown {
  try {
    return (line.length <= MAX_POD_LENGTH && parseInTwo(line)) || parseJson(line);
  } catch {
    return parseJson(line);
  }
}

function parseInTwo(line: string): unknown {
  const before = line.indexOf(BEFORE_SPEC);
  const [start, end] = [before + BEFORE_SPEC.length - 1, line.lastIndexOf(AFTER_SPEC) + 1];
  if (before < 0 || end <= start) return undefined;
  const event = parseJson(`${line.slice(0, start)}0${line.slice(end)}`);
  if (!isPlainObject(event) || !isPlainObject(event.object) || event.object.spec !== 0) return undefined;

  const json = line.slice(start, end);
  const node = NODE_NAME.exec(json);
  const spec = specOf(
    node ? `${json.slice(0, node.index)},"nodeName":""${json.slice(node.index + node[0].length)}` : json,
  );
  if (node && spec.nodeName !== '') return undefined;
  event.object.spec = node ? { ...spec, nodeName: copyOf(node[1] ?? '') } : { ...spec };
  return event;
}

function specOf(json: string): Fields {
  const known = specs.get(json);
  if (known) return known;
  // It begins with a brace.
  const spec = parseJson(json) as Fields;
  specs.set(copyOf(json), spec);
  return spec;
}

/** A slice of a string keeps the whole alive, which here is all that came with it from the connection. */
const copyOf = (text: string): string => JSON.parse(JSON.stringify(text));

// The annotations that tell a simulated node, and the containers on it, how to behave.

import { isPlainObject } from '../json/json.ts';
import type { Node, Pod } from '../objects/kinds.generated.ts';
import { matchesSelector, parseSelector } from '../selectors/label-selector.ts';
import { parseDuration } from '../values/time.ts';

export const SIMULATED_LABEL = 'coracle.dev/simulated';
/** On a pod it holds behaviours, and on a node `unreachable`. */
export const SIMULATE_ANNOTATION = 'coracle.dev/simulate';
/** On a node: a JSON list of `PodRule`s, for pods that nobody can annotate in time. */
export const POD_RULES_ANNOTATION = 'coracle.dev/simulate-pods';
export const UNREACHABLE_NODE = 'unreachable';

/** What a simulated container does. With no field set it behaves well. */
export interface Behaviour {
  /** The container or init container that this is for. By default each of the pod's ordinary containers. */
  container?: string;
  /** It exits with this code, from 0 to 255. */
  exitCode?: number;
  /** It is killed for lack of memory. */
  outOfMemory?: boolean;
  /** With `exitCode` or `outOfMemory`: it runs for this long first. */
  afterMs?: number;
  /** With `exitCode` or `outOfMemory`: only this many runs end so, and later ones behave well. */
  times?: number;
  /** Its image cannot be pulled. */
  pullError?: boolean;
  /** It runs, but fails its readiness probe. */
  unready?: boolean;
  /** It runs for this long before it has started and is ready. */
  slowStartMs?: number;
  /** It does not finish, even if it is an init container or a Job's. */
  keepsRunning?: boolean;
}

/** Chooses pods. A field that is left out matches all. */
export interface PodChoice {
  namespace?: string;
  /** Such as `app=web`, or `job-name=migrate`. */
  labelSelector?: string;
  /** Only the containers that have exactly this image. */
  image?: string;
}

export interface PodRule extends PodChoice {
  /** As in a pod's annotation. */
  simulate: string;
}

const MAX_TEXT_LENGTH = 4096;
export const MAX_POD_RULES = 64;

function wholeNumber(least: number, most: number) {
  return (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new Error(`${JSON.stringify(text)} is not a whole number from ${least} to ${most}`);
  };
}

const WORDS: { word: string; field: keyof Behaviour; read?: (text: string) => number; unit?: string }[] = [
  { word: 'exit', field: 'exitCode', read: wholeNumber(0, 255) },
  { word: 'oom', field: 'outOfMemory' },
  { word: 'after', field: 'afterMs', read: parseDuration, unit: 'ms' },
  { word: 'times', field: 'times', read: wholeNumber(1, 1_000_000) },
  { word: 'pull-error', field: 'pullError' },
  { word: 'unready', field: 'unready' },
  { word: 'slow-start', field: 'slowStartMs', read: parseDuration, unit: 'ms' },
  { word: 'keep-running', field: 'keepsRunning' },
];

function parseWord(text: string): [keyof Behaviour, number | true] {
  const [, word, value] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  const known = WORDS.find((each) => each.word === word);
  if (!known) throw new Error(`${JSON.stringify(word)} is not one of ${WORDS.map((each) => each.word).join(', ')}`);
  if (known.read && value === undefined)
    throw new Error(`${word} needs a value, as in ${word}=${known.unit ? '5s' : 1}`);
  if (!known.read && value !== undefined) throw new Error(`${word} takes no value`);
  return [known.field, known.read ? known.read(value ?? '') : true];
}

function parseBehaviour(text: string): Behaviour {
  const colon = text.indexOf(':');
  const words = text.slice(colon + 1).match(/[^\s,]+/g) ?? [];
  const behaviour: Behaviour = Object.fromEntries(words.map(parseWord));
  if (Object.keys(behaviour).length < words.length) throw new Error(`"${text.trim()}" says one thing twice`);
  const { exitCode, outOfMemory, afterMs, times } = behaviour;
  if (exitCode !== undefined && outOfMemory) throw new Error('exit and oom exclude each other');
  if (exitCode === undefined && !outOfMemory && (afterMs ?? times) !== undefined)
    throw new Error('after and times need exit or oom');
  return colon < 0 ? behaviour : { container: text.slice(0, colon).trim(), ...behaviour };
}

/** Reads `exit=1, times=2; proxy: unready`. */
export function parseBehaviours(text: string): Behaviour[] {
  if (text.length > MAX_TEXT_LENGTH) throw new Error(`it is longer than ${MAX_TEXT_LENGTH} characters`);
  const behaviours = text
    .split(';')
    .filter((part) => part.trim())
    .map(parseBehaviour);
  if (new Set(behaviours.map(({ container }) => container)).size < behaviours.length)
    throw new Error('two parts are for the same containers; join their words with a comma');
  return behaviours;
}

/** Throws if they could not be read back. */
export function formatBehaviours(behaviours: readonly Behaviour[]): string {
  function format({ container, ...fields }: Behaviour): string {
    const words = Object.entries(fields).flatMap(([field, value]) => {
      const known = WORDS.find((each) => each.field === field);
      if (!known) throw new Error(`${field} is not one of container, ${WORDS.map((each) => each.field).join(', ')}`);
      if (value === undefined || value === false) return [];
      return value === true ? known.word : `${known.word}=${value}${known.unit ?? ''}`;
    });
    return `${container === undefined ? '' : `${container}: `}${words.join(', ')}`.trim();
  }
  const text = behaviours.map(format).filter(Boolean).join('; ');
  parseBehaviours(text);
  return text;
}

/** Throws if a behaviour names a container that the pod does not have. */
export function checkContainersExist(behaviours: readonly Behaviour[], { spec }: Pod): void {
  const names = [...(spec.initContainers ?? []), ...spec.containers].map(({ name }) => name);
  const stranger = behaviours.find(({ container }) => container !== undefined && !names.includes(container));
  if (stranger) throw new Error(`the pod has no container "${stranger.container}", only ${names.join(', ')}`);
}

export interface ParsedPodRule extends PodRule {
  matches(pod: Pod): boolean;
  behaviours: Behaviour[];
}

const RULE_FIELDS = ['namespace', 'labelSelector', 'image', 'simulate'];

function isPodRule(value: unknown): value is PodRule {
  if (!isPlainObject(value) || !('simulate' in value)) return false;
  return Object.entries(value).every(([field, text]) => RULE_FIELDS.includes(field) && typeof text === 'string');
}

export function parsePodRules(text: string): ParsedPodRule[] {
  const rules: unknown = JSON.parse(text);
  if (!Array.isArray(rules) || !rules.every(isPodRule))
    throw new Error('a rule has the text "simulate", and may have "namespace", "labelSelector" and "image"');
  if (rules.length > MAX_POD_RULES) throw new Error(`there are more than ${MAX_POD_RULES} rules`);
  return rules.map((rule) => {
    const selector = parseSelector(rule.labelSelector ?? '');
    const matches = ({ metadata }: Pod) =>
      (rule.namespace ?? metadata.namespace) === metadata.namespace && matchesSelector(selector, metadata.labels);
    return { ...rule, matches, behaviours: parseBehaviours(rule.simulate) };
  });
}

export function isSimulatedAway(node: Node | undefined): boolean {
  const { labels, annotations } = node?.metadata ?? {};
  return !!labels?.[SIMULATED_LABEL] && annotations?.[SIMULATE_ANNOTATION] === UNREACHABLE_NODE;
}

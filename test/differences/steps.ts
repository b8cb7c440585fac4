// Draws the next request of a sequence, given what is stored.
import { isPlainObject } from '@coracle/api';
import type { Random } from '../faults/random.ts';
import { drawEdit, type Edit, edited, type Place, placesIn, valueAt } from './edits.ts';
import { formAt } from './form.ts';
import { configurationFor, jsonPatchFor, mergePatchFor } from './patches.ts';
import type { Subject } from './subjects.ts';

type Verb = 'create' | 'update' | 'json' | 'merge' | 'strategic' | 'apply' | 'delete';

/** A request in a form that fits both servers, and that still means something when steps before it are left out. */
export interface Step {
  verb: Verb;
  apiVersion: string;
  subresource?: string;
  query: Record<string, string>;
  /** What the body is made from, by `edits`. `name` is an object with nothing but its type and name. */
  base?: 'sample' | 'stored' | 'name';
  edits?: Edit[];
  body?: unknown;
}

/** Each is listed as often as it should be drawn. */
const ON_NOTHING: Verb[] = ['create', 'create', 'create', 'create', 'apply', 'apply', 'apply', 'update', 'merge'];
const CHANGES: Verb[] = ['update', 'update', 'json', 'merge', 'strategic', 'apply', 'apply', 'apply', 'apply'];
const MANAGERS = ['ann', 'bob', 'cat'];

export function drawStep(subject: Subject, stored: unknown, random: Random): Step {
  const oneIn = (count: number) => random.between(1, count) === 1;
  const rare = oneIn(14) ? random.pick<Verb>(['delete', 'delete', 'delete', 'create']) : undefined;
  const verb = rare ?? random.pick(stored ? CHANGES : ON_NOTHING);
  const step: Step = { verb, apiVersion: random.pick(subject.apiVersions), query: {} };
  if (verb === 'delete') return { ...step, body: drawDeleteOptions(random) };

  step.query.fieldManager = random.pick(MANAGERS);
  if (verb === 'apply' && oneIn(2)) step.query.force = 'true';
  // Upstream's dry run of a Service leaves out the node ports.
  if (oneIn(20) && subject.kind !== 'Service') step.query.dryRun = 'All';
  if (oneIn(10)) step.query.fieldValidation = random.pick(['Strict', 'Ignore']);
  if (stored && verb !== 'create' && subject.subresources.length > 0 && oneIn(3)) {
    step.subresource = random.pick(subject.subresources);
  }
  if (step.subresource === 'scale') return { ...step, ...drawScaling(verb, stored, random) };
  return { ...step, ...drawBody(step, subject, stored, random) };
}

function drawBody({ verb, subresource }: Step, subject: Subject, stored: unknown, random: Random): Partial<Step> {
  const { form, scope } = subject;
  const isFromSample =
    !stored || verb === 'create' || (!subresource && /apply|update/.test(verb) && random.between(1, 3) === 1);
  const before = isFromSample ? subject.sample : stored;
  const edits: Edit[] = [];
  for (let count = random.between(isFromSample ? 0 : 1, 2); count > 0; count--) {
    edits.push(drawEdit(drawPart(subject, edited(before, edits), subresource, random), scope, random));
  }
  const after = edited(before, edits);
  if (verb === 'json') return { body: edits.flatMap((edit) => jsonPatchFor(before, edit, random)) };
  if (verb === 'merge') return { body: mergePatchFor(before, after, form) };
  if (verb === 'strategic') return { body: mergePatchFor(before, after, form, random) };
  if (isFromSample) return { base: 'sample', edits };
  if (verb === 'update') return { base: 'stored', edits: [...edits, ...drawIdentity(random)] };

  const shared = random.pick([...placesIn(drawPart(subject, after, subresource, random), scope)]);
  const paths = [
    ...edits.map(({ path }) => path),
    ...(random.between(0, 1) && shared.path.length > 1 ? [shared.path] : []),
  ];
  return { base: 'name', body: configurationFor(after, paths, form) };
}

/** Mostly the part that the request may change, and sometimes one that it may not. */
function drawPart({ form, scope }: Subject, object: unknown, subresource: string | undefined, random: Random): Place {
  const own = subresource === 'status' ? 'status' : 'spec';
  const key = random.pick([own, own, own, own, own, 'metadata', 'metadata', random.pick(['spec', 'status'])]);
  const value = valueAt(object, [key]);
  return isPlainObject(value) && scope([key])
    ? { path: [key], form: formAt(form, key), value }
    : { path: [], form, value: object };
}

function drawIdentity(random: Random): Edit[] {
  const edits: Edit[] = [
    { path: ['metadata', 'resourceVersion'] },
    { path: ['metadata', 'resourceVersion'], value: '1' },
    { path: ['metadata', 'uid'], value: 'another' },
    { path: ['metadata', 'managedFields'], value: [{}] },
    { path: ['metadata', 'generation'], value: 9 },
  ];
  return random.between(1, 6) === 1 ? [random.pick(edits)] : [];
}

/** Never to the present count: upstream then lists a manager twice, and keeps whichever entry happens to come last. */
function drawScaling(verb: Verb, stored: unknown, random: Random): Partial<Step> {
  const present = valueAt(stored, ['spec', 'replicas']) ?? 0;
  const spec = { replicas: random.pick([0, 1, 1, 2, 2, 3, -1].filter((count) => count !== present)) };
  if (verb === 'json') return { body: [{ op: 'add', path: '/spec/replicas', value: spec.replicas }] };
  if (verb === 'merge' || verb === 'strategic') return { body: { spec } };
  const identity = verb === 'update' ? drawIdentity(random) : [];
  return { base: 'name', body: { spec }, edits: identity };
}

function drawDeleteOptions(random: Random): object {
  const choices = [
    {},
    {},
    { propagationPolicy: random.pick(['Background', 'Foreground', 'Orphan', 'Sideways']) },
    { orphanDependents: random.pick([true, false]) },
    // Upstream treats a shortened grace in another way once it has run out, so none is short.
    { gracePeriodSeconds: random.pick([0, 300, 600]) },
    { preconditions: { uid: random.pick(['<uid>', 'another']) } },
    { preconditions: { resourceVersion: random.pick(['<resourceVersion>', '1']) } },
    { dryRun: ['All'] },
  ];
  return { ...random.pick(choices), ...random.pick(choices) };
}

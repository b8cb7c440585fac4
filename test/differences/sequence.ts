// Sends one object's requests to both servers, and compares the answers and what is stored after each.

import { cloneJson } from '@coracle/api';
import { Random } from '../faults/random.ts';
import { compareAnswers, compareObjects, type Difference, objectIn } from './compare.ts';
import { edited, valueAt } from './edits.ts';
import { isHarmless, isOnPurpose } from './on-purpose.ts';
import { type Choices, unmasked } from './own-choices.ts';
import { type Answer, onBoth, type Pair, type Server } from './server.ts';
import { drawStep, type Step } from './steps.ts';
import type { Subject } from './subjects.ts';

export interface Finding extends Difference {
  subject: Subject;
  /** The last one shows the difference. */
  steps: Step[];
}

export interface Outcome {
  findings: Finding[];
  /** Each step, with the code that upstream answered. */
  answered: { step: Step; code: number }[];
}

interface Side {
  server: Server;
  choices: Choices;
  stored?: unknown;
}

const METHODS: Partial<Record<Step['verb'], string>> = { create: 'POST', update: 'PUT', delete: 'DELETE' };
const PATCH_TYPES: Partial<Record<Step['verb'], string>> = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

const STEPS_PER_SEQUENCE = 25;

export function runSeed(servers: Pair<Server>, subject: Subject, seed: number): Promise<Outcome> {
  const random = new Random(seed).fork(subject.title);
  return run(servers, subject, (index, stored) =>
    index < STEPS_PER_SEQUENCE ? drawStep(subject, stored, random.fork(index)) : undefined,
  );
}

export function replay(servers: Pair<Server>, subject: Subject, steps: readonly Step[]): Promise<Outcome> {
  return run(servers, subject, (index) => steps[index]);
}

/** It ends early once the servers hold different objects, since all that followed would differ too. */
async function run(
  servers: Pair<Server>,
  subject: Subject,
  next: (index: number, stored: unknown) => Step | undefined,
): Promise<Outcome> {
  const sides: Pair<Side> = [
    { server: servers[0], choices: new Map() },
    { server: servers[1], choices: new Map() },
  ];
  const { findings, answered }: Outcome = { findings: [], answered: [] };
  for (let isInStep = true; isInStep; ) {
    const stored = sides[0].stored && edited(sides[0].stored, [{ path: ['metadata', 'managedFields'] }]);
    const step = next(answered.length, stored);
    if (!step) break;
    const body = bodyOf(step, subject, stored);
    const answers = await onBoth(sides, (side) => perform(side, subject, step, body));
    answered.push({ step, code: answers[1].code });

    const inAnswer = compareAnswers(answers);
    const inStore = compareObjects('stored', sides[0].stored, sides[1].stored);
    const isExplained = inAnswer.some(
      (each) => each.aspect === 'code' || (each.aspect === 'answer' && !isOnPurpose(each, subject, { step, body })),
    );
    const steps = answered.map((each) => each.step);
    for (const difference of isExplained ? inAnswer : [...inAnswer, ...inStore]) {
      if (!isOnPurpose(difference, subject, { step, body })) findings.push({ ...difference, subject, steps });
    }
    isInStep = inStore.every((difference) => isHarmless(difference, subject));
  }
  await onBoth(servers, (server) => remove(server, subject));
  return { findings, answered };
}

function bodyOf({ base, edits = [], body, apiVersion, subresource }: Step, subject: Subject, stored: unknown): unknown {
  if (!base) return body;
  const type =
    subresource === 'scale' ? { apiVersion: 'autoscaling/v1', kind: 'Scale' } : { apiVersion, kind: subject.kind };
  if (base !== 'name')
    return edited(Object.assign({}, base === 'stored' && stored ? stored : subject.sample, type), edits);
  const metadata = Object.assign({}, valueAt(body, ['metadata']), { name: subject.name });
  return edited(Object.assign({}, cloneJson(body), type, { metadata }), edits);
}

async function perform(side: Side, subject: Subject, step: Step, body: unknown): Promise<Answer> {
  const { verb, apiVersion, subresource, query } = step;
  const names = verb === 'create' ? [] : [subject.name, subresource ?? []].flat();
  const path = `${[subject.collection(apiVersion), ...names].join('/')}?${new URLSearchParams(query)}`;
  const answer = await side.server.send(
    METHODS[verb] ?? 'PATCH',
    path,
    unmasked(body, side.choices),
    PATCH_TYPES[verb],
  );
  side.choices = new Map();
  side.stored = objectIn(await side.server.send('GET', pathOf(subject)), side.choices);
  return answer;
}

const pathOf = ({ collection, apiVersions: [first = ''], name }: Subject) => `${collection(first)}/${name}`;

/** With no controller to let go of the object, this does so itself. */
async function remove(server: Server, subject: Subject): Promise<void> {
  const path = pathOf(subject);
  await server.send('DELETE', path, '{"gracePeriodSeconds":0,"propagationPolicy":"Background"}');
  await server.send('PATCH', path, '{"metadata":{"finalizers":null}}', PATCH_TYPES.merge);
  let left = await server.send('GET', path);
  if (left.code === 200 && subject.kind === 'Namespace') {
    await server.send('PUT', `${path}/finalize`, JSON.stringify({ ...JSON.parse(left.text), spec: {} }));
    left = await server.send('GET', path);
  }
  if (left.code !== 404) throw new Error(`cannot remove ${path}: ${left.text}`);
}

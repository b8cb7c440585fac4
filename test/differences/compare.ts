// What two answers to one request must share.
import { equalJson, isPlainObject, type ManagedFieldsEntry, type Status } from '@coracle/api';
import { valueAt } from './edits.ts';
import { type Choices, masked, maskText } from './own-choices.ts';
import type { Answer, Pair } from './server.ts';

export interface Difference {
  aspect: 'code' | 'cause' | 'message' | 'warning' | 'answer' | 'stored';
  /** A cause's field, or a path in an object. */
  where: string;
  ours: unknown;
  theirs: unknown;
}

export function compareAnswers([ours, theirs]: Pair<Answer>): Difference[] {
  if (ours.code !== theirs.code) return [{ aspect: 'code', where: '', ours: summary(ours), theirs: summary(theirs) }];
  const warnings = compareSets('warning', warningsOf(ours), warningsOf(theirs));
  if (ours.code >= 400) return [...warnings, ...compareRefusals(JSON.parse(ours.text), JSON.parse(theirs.text))];
  const [said, expected] = [objectIn(ours, new Map()), objectIn(theirs, new Map())];
  const areOfOneObject = valueAt(said, ['metadata', 'name']) === valueAt(expected, ['metadata', 'name']);
  if (!areOfOneObject) return [...warnings, { aspect: 'answer', where: '', ours: said, theirs: expected }];
  return [...warnings, ...compareObjects('answer', said, expected)];
}

const warningsOf = ({ warnings }: Answer) => warnings.map((text) => maskText(text));

function summary({ code, text }: Answer): string {
  return code < 400 ? String(code) : `${code} ${maskText(JSON.parse(text).message)}`;
}

function compareSets(aspect: Difference['aspect'], ours: string[], theirs: string[]): Difference[] {
  const difference = { aspect, where: '', ours: undefined, theirs: undefined };
  return [
    ...ours.filter((each) => !theirs.includes(each)).map((each) => ({ ...difference, ours: each })),
    ...theirs.filter((each) => !ours.includes(each)).map((each) => ({ ...difference, theirs: each })),
  ];
}

function compareRefusals(ours: Status, theirs: Status): Difference[] {
  const [ourCauses, theirCauses] = [causesOf(ours), causesOf(theirs)];
  if (ourCauses.size === 0 && theirCauses.size === 0) {
    const [said, expected] = [ours, theirs].map(({ reason, message = '' }) => `${reason}: ${withoutVersions(message)}`);
    return said === expected ? [] : [{ aspect: 'message', where: '', ours: said, theirs: expected }];
  }
  return [...new Set([...ourCauses.keys(), ...theirCauses.keys()])].flatMap((where): Difference[] => {
    const [said, expected] = [ourCauses.get(where), theirCauses.get(where)];
    if (!said || !expected) return [{ aspect: 'cause', where, ours: said?.join(' | '), theirs: expected?.join(' | ') }];
    const stray = said.find((message) => !expected.some((each) => saysTheSame(message, each)));
    return stray ? [{ aspect: 'message', where, ours: stray, theirs: expected.join(' | ') }] : [];
  });
}

/** Upstream may add a diff of its Go types, and quotes the faulty value as they would print it. */
function saysTheSame(ours: string, theirs: string): boolean {
  const [text = ''] = theirs.split('\n');
  return text.endsWith(detailOf(ours) ?? ours);
}

/** Each server has its own resourceVersions, and upstream also names the object's key in etcd. */
const withoutVersions = (message: string) =>
  maskText(message)
    .replace(/StorageError: .* AdditionalErrorMsg: /, '')
    .replace(/(ResourceVersion in [a-z ]+:? \(?)\d+/g, '$1N');

/** The messages for each field and type of cause. */
function causesOf({ details }: Status): Map<string, string[]> {
  const causes = new Map<string, string[]>();
  for (const { field = '', reason, message = '' } of details?.causes ?? []) {
    const where = `${maskText(field)} ${reason}`;
    causes.set(where, [...(causes.get(where) ?? []), maskText(message)]);
  }
  return causes;
}

/** What follows the quoted value, if the message quotes one. */
function detailOf(message: string): string | undefined {
  const rest = /^(?:Invalid|Unsupported|Duplicate) value: (.*)$/s.exec(message)?.[1];
  if (rest === undefined) return undefined;
  // A long quote is cut short, and so never closed.
  if (rest.includes('…: ')) return rest.slice(rest.indexOf('…: ') + 1);
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}]|: /g)) {
    if (token === ': ' && depth === 0) return rest.slice(index);
    depth += Number(/^[[{]/.test(token)) - Number(/^[\]}]/.test(token));
  }
  return '';
}

/** The object of a successful answer, with its managers by name: their order depends on when a second ends. */
export function objectIn({ code, text }: Answer, choices: Choices): unknown {
  if (code >= 400) return undefined;
  const object = JSON.parse(text);
  const entries: ManagedFieldsEntry[] | undefined = object.metadata?.managedFields;
  const named = entries?.map(({ manager, operation, apiVersion, subresource = '', fieldsV1 }) => [
    `${manager}/${operation}/${apiVersion}/${subresource}`,
    fieldsV1,
  ]);
  if (named) object.metadata.managedFields = Object.fromEntries(named);
  return masked(object, choices);
}

export function compareObjects(aspect: Difference['aspect'], ours: unknown, theirs: unknown, where = ''): Difference[] {
  if (equalJson(ours, theirs)) return [];
  const areAlike = Array.isArray(ours) ? Array.isArray(theirs) : isPlainObject(ours) && isPlainObject(theirs);
  if (!areAlike) return [{ aspect, where, ours, theirs }];
  return Object.keys(Object.assign({}, ours, theirs)).flatMap((key) =>
    compareObjects(aspect, valueAt(ours, [key]), valueAt(theirs, [key]), `${where}.${key}`),
  );
}

// What the status of an unknown kind says. There is no schema for that, only conventions, of which these are the common ones.
import { isPlainObject, type KubeObject } from '@coracle/api';

export interface Statement {
  /** `pending` is for what the controller is still working on, or has not seen. */
  tone: 'good' | 'bad' | 'pending';
  reason: string;
  /** Completes "Its status says that …". */
  text: string;
}

const GOOD_IF_TRUE =
  /^(Ready|Available|Established|NamesAccepted|Healthy|Succeeded|Complete|Completed|Accepted|Admitted|Programmed|ResolvedRefs|Synced|Reconciled)$/;
const BAD_IF_TRUE = /^(Degraded|Stalled|Conflicted|Denied|Invalid|PartiallyInvalid)$|(Failed|Failure|Error)$/;
/** These sum up the others. */
const SUMMARIES = /^(Ready|Available|Healthy|Succeeded)$/;
/** These can be true of something that does not work yet. */
const PRELIMINARY = /^(NamesAccepted|ResolvedRefs)$/;
const UNDER_WAY =
  /^(Pending|Progressing|InProgress|Reconciling|Creating|Provisioning|Initializing|Starting|Updating|Deploying|Installing|Issuing|Waiting\w*)$/i;
const GOOD_WORDS =
  /^(Ready|Running|Active|Available|Healthy|Succeeded|Successful|Complete|Completed|Bound|Deployed|green)$/i;
const BAD_WORDS = /^(Failed|Failure|Error|Errored|Degraded|Unhealthy|Invalid|Lost|red)$/i;

const MAX_DEPTH = 8;

type Fields = Record<string, unknown>;

export function readStatus(object: KubeObject): Statement[] {
  const status = 'status' in object && isPlainObject(object.status) ? object.status : {};
  const { generation = 0 } = object.metadata;
  if (isBehind(status, generation)) return [behind(status, generation)];

  const conditions = conditionsIn(status, '', 0);
  const isTrue = (pattern: RegExp) =>
    conditions.some(({ path, fields }) => !path && pattern.test(String(fields.type)) && fields.status === 'True');
  const context = { generation, isWorking: isTrue(/^Reconciling$/), isSummedUp: isTrue(SUMMARIES) };
  const statements = [...conditions.flatMap((each) => readCondition(each, context)), ...readWords(status)];
  return statements.length > 0 ? statements : readReplicas(object, status);
}

/** Some controllers write a hash there, which says nothing. */
const isBehind = ({ observedGeneration: seen }: Fields, generation: number) =>
  /^-?\d+$/.test(String(seen)) && Number(seen) < generation;

const behind = ({ observedGeneration }: Fields, generation: number): Statement => ({
  tone: 'pending',
  reason: 'NotObserved',
  text: `its controller has seen generation ${observedGeneration}, and not yet the present ${generation}`,
});

interface Condition {
  /** Empty for those of the object as a whole. */
  path: string;
  fields: Fields;
}

function conditionsIn(value: unknown, path: string, depth: number): Condition[] {
  if (depth > MAX_DEPTH) return [];
  if (Array.isArray(value))
    return value.flatMap((item, index) => conditionsIn(item, `${path}[${nameOf(item) ?? index}]`, depth + 1));
  if (!isPlainObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (key === 'conditions' && Array.isArray(item))
      return item.filter(isPlainObject).map((fields) => ({ path, fields }));
    // Past runs are not the present state.
    return /history|previous|^last/i.test(key) ? [] : conditionsIn(item, path ? `${path}.${key}` : key, depth + 1);
  });
}

function nameOf(item: unknown): string | undefined {
  const name = isPlainObject(item) && (item.name ?? (isPlainObject(item.parentRef) && item.parentRef.name));
  return typeof name === 'string' ? name : undefined;
}

function readCondition(
  { path, fields }: Condition,
  { generation, isWorking, isSummedUp }: { generation: number; isWorking: boolean; isSummedUp: boolean },
): Statement[] {
  const [type, status, reason] = [String(fields.type), String(fields.status), String(fields.reason ?? '')];
  const isPositive = GOOD_IF_TRUE.test(type);
  const isFault = BAD_IF_TRUE.test(type) && !/^No[A-Z]/.test(type) && /^true$/i.test(status);
  if (!isPositive && !isFault) return [];
  // A condition inside may be a copy of another object's, with that object's generation.
  const isOwn = !path || /^(parents|listeners|ancestors)\[[^\]]*\]$/.test(path);
  if (isOwn && isBehind(fields, generation)) return [behind(fields, generation)];

  const text = [`${type} is ${status}${path && ` in ${path}`}`, reason, fields.message].filter(Boolean).join(': ');
  if (isFault) return isSummedUp && /.(Failed|Failure|Error)$/.test(type) ? [] : [{ tone: 'bad', reason: type, text }];
  if (/^true$/i.test(status)) return PRELIMINARY.test(type) || !isOwn ? [] : [{ tone: 'good', reason: type, text }];
  const isUnderWay = !/^false$/i.test(status) || isWorking || UNDER_WAY.test(reason) || type.startsWith('Complete');
  return [{ tone: isUnderWay ? 'pending' : 'bad', reason: `Not${type}`, text }];
}

function readWords(status: Fields): Statement[] {
  const { phase, state, health, ready, message } = status;
  const words = { phase, state, status: status.status, health: isPlainObject(health) ? health.status : health };
  const statements = Object.entries(words).flatMap(([field, word]): Statement[] => {
    if (typeof word !== 'string') return [];
    const text = [`its ${field} is ${word}`, typeof message === 'string' && message].filter(Boolean).join(': ');
    if (BAD_WORDS.test(word)) return [{ tone: 'bad', reason: 'Failed', text }];
    if (GOOD_WORDS.test(word)) return [{ tone: 'good', reason: word, text }];
    return UNDER_WAY.test(word) ? [{ tone: 'pending', reason: 'Progressing', text }] : [];
  });
  if (typeof ready !== 'boolean') return statements;
  return [...statements, { tone: ready ? 'good' : 'pending', reason: 'NotReady', text: `ready is ${ready}` }];
}

function readReplicas(object: KubeObject, status: Fields): Statement[] {
  const wanted = 'spec' in object && isPlainObject(object.spec) ? object.spec.replicas : undefined;
  const ready = status.readyReplicas ?? status.availableReplicas;
  if (typeof wanted !== 'number' || typeof ready !== 'number') return [];
  return [
    {
      tone: ready >= wanted ? 'good' : 'pending',
      reason: 'Progressing',
      text: `${ready} of ${wanted} replicas are ready`,
    },
  ];
}

// `authorizer.group('apps').resource('deployments').check('delete').allowed()`.
import { isDnsLabel, isDnsSubdomain } from '@coracle/api';
import type { Attributes, Decide, Decision, User } from '@coracle/api/access';
import { attributesOf, serviceAccountGroups, serviceAccountUsername } from '@coracle/api/access';
import { declaring } from '../functions/overload.ts';
import { bySize, flat, NEW_LIST_COST, scan } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { objectType, type Type } from '../values/types.ts';
import { Instance, type Value } from '../values/values.ts';

export const AUTHORIZER = objectType('kubernetes.authorization.Authorizer');
export const RESOURCE_CHECK = objectType('kubernetes.authorization.ResourceCheck');
const PATH_CHECK = objectType('kubernetes.authorization.PathCheck');
const GROUP_CHECK = objectType('kubernetes.authorization.GroupCheck');
const DECISION = objectType('kubernetes.authorization.Decision');

const declare = declaring({
  Authorizer: AUTHORIZER,
  Path: PATH_CHECK,
  Group: GROUP_CHECK,
  Resource: RESOURCE_CHECK,
  Decision: DECISION,
});

/** A question to the authorizer, as far as it has been put. Its type says what may be added next. */
class Question extends Instance {
  readonly type: Type;
  readonly decide: Decide;
  readonly user: User;
  readonly parts: Partial<Attributes>;

  constructor(type: Type, decide: Decide, user: User, parts: Partial<Attributes> = {}) {
    super();
    this.type = type;
    this.decide = decide;
    this.user = user;
    this.parts = parts;
  }

  adding(parts: Partial<Attributes>, type = this.type): Question {
    return new Question(type, this.decide, this.user, { ...this.parts, ...parts });
  }
}

class Answer extends Instance {
  readonly type = DECISION;
  readonly decision: Decision;

  constructor(decision: Decision) {
    super();
    this.decision = decision;
  }
}

/** The value of `authorizer`, or with the parts of a request, of `authorizer.requestResource`. */
export function authorizerValue(decide: Decide, user: User, request?: Partial<Attributes>): Value {
  return new Question(request ? RESOURCE_CHECK : AUTHORIZER, decide, user, request);
}

function asServiceAccount({ decide }: Question, namespace: string, name: string): Question {
  if (!isDnsSubdomain(name)) fail('Invalid service account name');
  if (!isDnsLabel(namespace)) fail('Invalid service account namespace');
  const user = { username: serviceAccountUsername(namespace, name), groups: serviceAccountGroups(namespace) };
  return new Question(AUTHORIZER, decide, user);
}

function check({ decide, user, parts }: Question, verb: string): Answer {
  return new Answer(decide(user, attributesOf({ ...parts, verb })));
}

const filled = (what: string, text: string) => (text.trim() ? text : fail(`${what} must not be empty`));

/** An expression can afford two. */
const CHECKING = flat(350_000);
const SELECTING = bySize((_, length) => NEW_LIST_COST + scan(length) + Math.ceil(length / 2) * 50);

export const authorizer = [
  declare('Authorizer.serviceAccount(string, string): Authorizer', asServiceAccount),
  declare('Authorizer.path(string): Path', (from: Question, path: string) =>
    from.adding({ path: filled('path', path), isResource: false }, PATH_CHECK),
  ),
  declare('Authorizer.group(string): Group', (from: Question, group: string) => from.adding({ group }, GROUP_CHECK)),
  declare('Group.resource(string): Resource', (from: Question, resource: string) =>
    from.adding({ resource: filled('resource', resource) }, RESOURCE_CHECK),
  ),
  ...['subresource', 'namespace', 'name', 'fieldSelector', 'labelSelector'].map((part) => {
    const run = (from: Question, value: string) => from.adding({ [part]: value });
    return declare(`Resource.${part}(string): Resource`, run, part.endsWith('Selector') ? SELECTING : undefined);
  }),
  declare('Path.check(string): Decision', check, CHECKING),
  declare('Resource.check(string): Decision', check, CHECKING),
  declare('Decision.allowed(): bool', ({ decision }: Answer) => decision.allowed),
  declare('Decision.reason(): string', ({ decision }: Answer) => decision.reason ?? ''),
  // The authorizer answers from memory, so it cannot fail.
  declare('Decision.errored(): bool', () => false),
  declare('Decision.error(): string', () => ''),
];

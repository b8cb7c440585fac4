import type { Attributes, Decide, Decision, User } from '@coracle/api/access';
import { asAuthenticated, attributesOf, serviceAccountGroups, serviceAccountUsername } from '@coracle/api/access';
import type { Environment } from '@marcbachmann/cel-js';
import { charge } from '../limits/meter.ts';

const CHECK_COST = 1000;

/** A question to the authorizer, as `authorizer.group('apps').resource('deployments')` builds it up. */
class Question {
  readonly #decide: Decide;
  readonly #user: User;
  readonly #parts: Partial<Attributes>;

  constructor(decide: Decide, user: User, parts: Partial<Attributes>) {
    this.#decide = decide;
    this.#user = user;
    this.#parts = parts;
  }

  /** On the `authorizer` variable, this asks about the request's own resource. */
  get requestResource(): Question {
    return this;
  }

  about(parts: Partial<Attributes>, user = this.#user): Question {
    return new Question(this.#decide, user, parts);
  }

  with(parts: Partial<Attributes>): Question {
    return this.about({ ...this.#parts, ...parts });
  }

  check(verb: string): Answer {
    charge(CHECK_COST);
    return new Answer(this.#decide(this.#user, attributesOf({ ...this.#parts, verb })));
  }
}

class Answer {
  readonly decision: Decision;

  constructor(decision: Decision) {
    this.decision = decision;
  }
}

/** The value of the `authorizer` variable, whose type is `dyn`. */
export function authorizerValue(decide: Decide, user: User, request: Partial<Attributes>): unknown {
  return new Question(decide, user, request);
}

function asServiceAccount(question: Question, namespace: string, name: string): Question {
  const username = serviceAccountUsername(namespace, name);
  return question.about({}, asAuthenticated({ username, groups: serviceAccountGroups(namespace) }));
}

export function addAuthorizer(library: Environment): void {
  library
    .registerType('Authorizer', Question)
    .registerType('Decision', Answer)
    .registerFunction('Authorizer.serviceAccount(string, string): Authorizer', asServiceAccount)
    .registerFunction('Authorizer.path(string): Authorizer', (from: Question, path) =>
      from.about({ path, isResource: false }),
    )
    .registerFunction('Authorizer.group(string): Authorizer', (from: Question, group) => from.about({ group }))
    .registerFunction('Authorizer.check(string): Decision', (question: Question, verb) => question.check(verb))
    .registerFunction('Decision.allowed(): bool', ({ decision }: Answer) => decision.allowed)
    .registerFunction('Decision.reason(): string', ({ decision }: Answer) => decision.reason ?? '')
    // The authorizer answers from memory, so it cannot fail.
    .registerFunction('Decision.errored(): bool', () => false)
    .registerFunction('Decision.error(): string', () => '');
  for (const part of ['resource', 'subresource', 'namespace', 'name', 'fieldSelector', 'labelSelector']) {
    library.registerFunction(`Authorizer.${part}(string): Authorizer`, (from: Question, value) =>
      from.with({ [part]: value }),
    );
  }
}

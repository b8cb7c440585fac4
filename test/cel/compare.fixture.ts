// Asks a server what it makes of CEL expressions, in a form that can be compared with another server's answer.
import type { Server } from '../gates/upstream.fixture.ts';
import { until } from '../support/waiting.ts';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
/** Coracle reports no more than 100 faults at once. */
const BATCH = 30;

export function definition(group: string, spec: object) {
  const openAPIV3Schema = { type: 'object', properties: { spec } };
  return {
    metadata: { name: `things.${group}` },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind: 'Thing', plural: 'things' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

export function thing(group: string, spec: unknown) {
  return { apiVersion: `${group}/v1`, kind: 'Thing', metadata: { name: 'a' }, spec };
}

/** Upstream puts a random number in the name of `self`'s type, and escapes `<`, `>` and `&` in JSON. */
export function causesOf({ body }: Awaited<ReturnType<Server>>): string[] {
  const causes = (body?.details?.causes ?? []).map(({ field, message }) => `${field}: ${message}`);
  return causes
    .map((cause) =>
      cause.replace(/selfType\d+/g, 'selfType').replace(/: Invalid value: \{"Rule":.*?("OptionalOldSelf":\w+\}|…)/, ''),
    )
    .sort();
}

export async function faultsOfSchema(server: Server, spec: object): Promise<string[]> {
  return causesOf(await server('POST', `${DEFINITIONS}?dryRun=All`, { body: definition('dry.example.com', spec) }));
}

/** Defines the kind, and gives the path of its objects. */
export async function define(server: Server, group: string, spec: object): Promise<string> {
  const answer = await server('POST', DEFINITIONS, { body: definition(group, spec) });
  if (answer.code !== 201) throw new Error(`the definition was refused: ${causesOf(answer).join('\n')}`);
  const path = `/apis/${group}/v1/things`;
  await until(async () => (await server('GET', path)).code === 200);
  return path;
}

/** The rule always fails. Its message is the expression's type and value, unless the expression fails first. */
function revealing(expression: string) {
  return {
    rule: `[dyn(${expression}\n)].size() == 0`,
    message: 'no value to show',
    messageExpression: `'%s %s'.format([type(${expression}\n), [${expression}\n]])`,
  };
}

/** For each expression: why it does not compile, why it fails, or its value. `self` is the given value. */
export async function outcomesOf(server: Server, group: string, expressions: string[], schema: object, value: unknown) {
  const outcomes = expressions.map((): string[] => []);
  const fieldsFor = (indexes: number[]) => ({
    type: 'object',
    properties: Object.fromEntries(
      indexes.map((index) => [`e${index}`, { ...schema, 'x-kubernetes-validations': [revealing(expressions[index])] }]),
    ),
  });
  function record(causes: string[]) {
    for (const cause of causes) {
      const [, index, rest] = /^[^:]*?[.[]e(\d+)\b\]?(.*)/s.exec(cause) ?? [];
      // The message repeats the rule's faults, and the total depends on the batch.
      if (index && !rest.includes('contributed to')) outcomes[Number(index)].push(rest);
    }
  }
  for (let start = 0; start < expressions.length; start += BATCH) {
    const batch = [...expressions.keys()].slice(start, start + BATCH);
    record(await faultsOfSchema(server, fieldsFor(batch)));
  }
  const sound = [...expressions.keys()].filter((index) => outcomes[index].length === 0);
  const path = await define(server, group, fieldsFor(sound));
  for (let start = 0; start < sound.length; start += BATCH) {
    const spec = Object.fromEntries(sound.slice(start, start + BATCH).map((index) => [`e${index}`, value]));
    record(causesOf(await server('POST', `${path}?dryRun=All`, { body: thing(group, spec) })));
  }
  return expressions.map((expression, index) => `${expression}  =>  ${outcomes[index].join(' | ')}`);
}

/** Each rule is put in a list so long that it is just over the limit, where the message shows its cost to six digits. */
export async function costFaultsOf(
  server: Server,
  rules: { rule: string; cost: number }[],
  schema: object,
): Promise<string[]> {
  const faults: string[] = [];
  for (let start = 0; start < rules.length; start += BATCH) {
    const fields = rules.slice(start, start + BATCH).map(({ rule, cost }, index) => {
      const items = { ...schema, 'x-kubernetes-validations': [{ rule }] };
      return [`e${start + index}`, { type: 'array', maxItems: Math.ceil(11_000_000 / Math.max(cost, 1)), items }];
    });
    const all = await faultsOfSchema(server, { type: 'object', properties: Object.fromEntries(fields) });
    faults.push(...all.filter((fault) => fault.includes('estimated rule cost exceeds')));
  }
  return faults.map((fault) =>
    fault.replace(/.*\[e(\d+)\].* factor of (.*) \(try.*/, (_, index, factor) => `${rules[index].rule}: ${factor}`),
  );
}

// Values for a place in an object: mostly ones that may pass there, and sometimes odd ones.
import type { Random } from '../faults/random.ts';
import type { Form } from './form.ts';

const owner = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', name, uid: `uid-of-${name}` });

/** For fields whose types say too little. The first pattern that matches the field's name counts. */
const LIKELY_TEXTS: [name: RegExp, texts: string[]][] = [
  [/^finalizers$/, ['example.com/hold', 'example.com/other', 'orphan', 'bare']],
  [/^(ip|podIP|hostIP|externalIPs|addresses|nameservers|loadBalancerIP)$/, ['192.0.2.8', '192.0.2.9', '2001:db8::1']],
  [/cidr|Ranges$|^except$/i, ['192.0.2.0/24', '198.51.100.0/24', '2001:db8::/64']],
  [/^status$/, ['True', 'False', 'Unknown']],
  [/^type$/, ['Ready', 'Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet', 'Suspended']],
  [/^operator$/, ['In', 'NotIn', 'Exists']],
  [/Indexes$/, ['0', '1-2', '0,3', '2,1']],
  [/^image$/, ['nginx', 'nginx:latest', 'busybox:1.36']],
  [/path$/i, ['/a', '/b', 'c']],
];

const USUAL: Record<string, unknown[]> = {
  string: ['a', 'b', 'c', 'main'],
  boolean: [true, false],
  int32: [0, 1, 2, 3],
  int64: [0, 1, 2, 700],
  double: [0, 1, 2.5],
  bytes: ['MQ==', 'Mg=='],
  Time: ['2020-01-01T00:00:00Z', '2021-01-01T00:00:00Z'],
  MicroTime: ['2020-01-01T00:00:00.000001Z', '2021-01-01T00:00:00.000000Z'],
  Quantity: ['1', '2', '500m', '2Gi'],
  IntOrString: [0, 1, 80, '50%', 'web'],
  any: ['a', 1, true, { a: 1 }, { b: { c: 'd' } }, { b: { e: [1] } }, ['a'], {}],
};

const ODD: Record<string, unknown[]> = {
  string: ['', '../B_d !', 'Upper', 'with.dot', 'example.com/a'],
  int32: [-1, 200_000],
  int64: [-1, 200_000],
  double: [-1],
  bytes: [''],
  Time: ['2020-01-01T02:00:00+02:00'],
  Quantity: ['-1', '0', '0.0001', '1024Mi', 3],
  IntOrString: [-1, '', '200%', 200_000],
  any: [null, { a: null }, []],
};

export function scalarFor(form: Form, random: Random): unknown {
  const odd = ODD[form.type];
  if (odd && random.between(1, 6) === 1) return random.pick(odd);
  const likely = form.type === 'string' ? LIKELY_TEXTS.find(([name]) => name.test(form.name))?.[1] : undefined;
  return random.pick(form.choices ?? likely ?? USUAL[form.type] ?? ['a']);
}

export function keyFor({ element }: Form, random: Random): string {
  if (random.between(1, 12) === 1) return '../B_d !';
  return random.pick(
    element?.type === 'Quantity' ? ['cpu', 'memory', 'storage', 'example.com/gpu'] : ['a', 'b', 'app'],
  );
}

/** An object gets the fields that it needs, and one or two others. `isAllowed` is given paths from the value down. */
export function valueFor(
  form: Form,
  random: Random,
  isAllowed: (path: (string | number)[]) => boolean,
  depth = 0,
): unknown {
  const within = (part: Form, step: string | number) =>
    valueFor(part, random, (path) => isAllowed([step, ...path]), depth + 1);
  if (form.name === 'ownerReferences' && form.type === 'object') {
    return { ...owner(random.pick(['a', 'b'])), ...random.pick([{}, { controller: true }]) };
  }
  if (form.element)
    return form.type === 'list' ? [within(form.element, 0)] : { [keyFor(form, random)]: within(form.element, 'key') };
  if (!form.fields) return scalarFor(form, random);
  const fields = form.fields().filter(({ name }) => isAllowed([name]));
  const optional = random.shuffle(fields).slice(0, depth > 3 ? 0 : random.between(1, 2));
  const chosen = fields.filter((field) => field.required || optional.includes(field));
  return Object.fromEntries(chosen.map((field) => [field.name, within(field, field.name)]));
}

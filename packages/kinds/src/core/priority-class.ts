import { forbidden, type PriorityClass, PriorityClasses } from '@coracle/api';
import { column, count, flag, table } from '../kind/columns.ts';
import { builtIn } from '../kind/served.ts';
import { checkPreemptionPolicy } from '../pod/spec.ts';
import { validating } from '../validation/field.ts';

const HIGHEST_USER_PRIORITY = 1_000_000_000;
/** Add-ons name these classes in their manifests, and count on every cluster having them. */
export const systemClasses = new Map([
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
]);

export const priorityClassKind = builtIn(PriorityClasses, {
  defaults(priorityClass) {
    priorityClass.preemptionPolicy ??= 'PreemptLowerPriority';
  },
  validate: validating((root, old) => {
    const name = root.at('metadata').at('name');
    const { value = 0, globalDefault } = root.value ?? {};
    if (!name.value?.startsWith('system-')) {
      if (value > HIGHEST_USER_PRIORITY)
        root.at('value').forbidden(`maximum allowed value of a user defined priority is ${HIGHEST_USER_PRIORITY}`);
    } else if (systemClasses.get(name.value) !== value || globalDefault) {
      const why = whyNotSystemClass(name.value, value);
      name.forbidden(`priority class names with 'system-' prefix are reserved for system use only. error: ${why}`);
    }
    if (!old) checkPreemptionPolicy(root.at('preemptionPolicy'));
    if (!old) return;
    if (value !== old.value) root.at('value').forbidden('may not be changed in an update.');
    root.at('preemptionPolicy').unchanged(old.preemptionPolicy);
  }),
  generationOf: () => undefined,
  deletion: {
    begin({ metadata: { name } }) {
      if (!systemClasses.has(name)) return;
      throw forbidden(
        { group: 'scheduling.k8s.io', resource: 'priorityclasses' },
        name,
        'this is a system priority class and cannot be deleted',
      );
    },
  },
  columns: table<PriorityClass>(
    count('Value', ({ value }) => value),
    flag('Global-Default', ({ globalDefault }) => globalDefault),
  ).concat(column('PreemptionPolicy', ({ preemptionPolicy }) => preemptionPolicy)),
});

function whyNotSystemClass(name: string, value: number): string {
  const known = systemClasses.get(name);
  if (known === undefined) return `${name} is not a known system priority class`;
  return known === value
    ? `globalDefault of ${name} PriorityClass must be false`
    : `value of ${name} PriorityClass must be ${known}`;
}

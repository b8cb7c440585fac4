import { type Pod, type PriorityClass, PriorityClasses } from '@coracle/api';
import type { Store } from '../../../core/storage/format/store.ts';
import { type Changes, findFresh, type Plugin, refuse, type Write } from '../chain/plugin.ts';

function defaultClasses(store: Store): PriorityClass[] {
  const classes = store.list(PriorityClasses).map((entry) => entry.object);
  return classes.filter((each) => each.globalDefault).sort((a, b) => a.value - b.value);
}

/** A pod's priority and preemption policy come from its PriorityClass, never from its author. */
export function priority(store: Store): Plugin<Write<Pod>> {
  return {
    name: 'Priority',
    targets: ['CREATE pods', 'UPDATE pods'],
    mutate(admission) {
      const { object, oldObject } = admission;
      if (oldObject) {
        object.spec.priority ??= oldObject.spec.priority;
        object.spec.preemptionPolicy ??= oldObject.spec.preemptionPolicy;
        return;
      }
      const name = object.spec.priorityClassName;
      if (!name) return resolve(admission, defaultClasses(store)[0]);
      return findFresh(store, PriorityClasses, undefined, name).then((found) => {
        if (!found) throw refuse(admission, `no PriorityClass with name ${name} was found`);
        return resolve(admission, found);
      });
    },
  };
}

function resolve(admission: Write<Pod>, priorityClass: PriorityClass | undefined): Changes {
  const { spec } = admission.object;
  const { value = 0, preemptionPolicy = 'PreemptLowerPriority' } = priorityClass ?? {};
  const refuseGiven = (field: string, given: unknown, computed: unknown) =>
    refuse(
      admission,
      `the ${field} (${given}) must not be provided in pod spec; priority admission controller computed ${computed} from the given PriorityClass name`,
    );
  if ((spec.priority ?? value) !== value) throw refuseGiven('integer value of priority', spec.priority, value);
  if ((spec.preemptionPolicy ?? preemptionPolicy) !== preemptionPolicy) {
    throw refuseGiven('string value of PreemptionPolicy', spec.preemptionPolicy, preemptionPolicy);
  }
  const isNew = spec.priority === undefined;
  if (priorityClass) spec.priorityClassName = priorityClass.metadata.name;
  spec.priority = value;
  spec.preemptionPolicy = preemptionPolicy;
  return isNew ? ['spec.priority'] : undefined;
}

export function oneDefaultPriority(store: Store): Plugin<Write<PriorityClass>> {
  return {
    name: 'Priority',
    targets: ['CREATE priorityclasses.scheduling.k8s.io', 'UPDATE priorityclasses.scheduling.k8s.io'],
    validate(admission) {
      const other =
        admission.object.globalDefault && defaultClasses(store).find((each) => each.metadata.name !== admission.name);
      if (!other) return;
      throw refuse(
        admission,
        `PriorityClass ${other.metadata.name} is already marked as default. Only one default can exist`,
      );
    },
  };
}

// Kubernetes 1.34 has fields whose feature gates are off. It drops them without a word, so that a manifest written for a
// cluster that has them still installs.
import { isPlainObject } from '@coracle/api';

type Holder = Record<string, unknown>;

/**
 * A path such as `spec.containers.lifecycle.stopSignal`, in which a list stands for each of its items. One value may be
 * exempt. A function does the dropping itself.
 */
export type DisabledField = string | { path: string; except: string } | Drop;

type Drop = (object: object, old: object | undefined) => void;

interface Rule {
  path: string[];
  except?: string;
}

/** The objects that have the field. */
function collectHolders(value: unknown, rule: Rule, depth: number, holders: Holder[]): Holder[] {
  if (Array.isArray(value)) {
    for (const item of value) collectHolders(item, rule, depth, holders);
  } else if (isPlainObject(value)) {
    const child = value[rule.path[depth] ?? ''];
    if (child === undefined) return holders;
    if (depth < rule.path.length - 1) collectHolders(child, rule, depth + 1, holders);
    else if (child !== rule.except) holders.push(value);
  }
  return holders;
}

/** A kind's `dropDisabledFields`. A stored object that has one of the fields may go on using it. */
export function disabled(...fields: DisabledField[]): Drop {
  const drops = fields.map((field) => {
    if (typeof field === 'function') return field;
    return dropping(typeof field === 'string' ? { path: field.split('.') } : { ...field, path: field.path.split('.') });
  });
  return (object, old) => {
    for (const drop of drops) drop(object, old);
  };
}

function dropping(rule: Rule): Drop {
  return (object, old) => {
    const holders = collectHolders(object, rule, 0, []);
    if (holders.length === 0 || collectHolders(old, rule, 0, []).length > 0) return;
    for (const holder of holders) delete holder[rule.path.at(-1) ?? ''];
  };
}

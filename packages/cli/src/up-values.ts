// Values that are written the same way on the command line and in coracle.yaml.
import { resolve } from 'node:path';
import { COMPONENT_KINDS, type ComponentKind, type Mount } from '@coracle/cluster';
import { InvalidArgumentError } from 'commander';

const WORD = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';
const KEY = `([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${WORD}`;
const whole = (pattern: string) => new RegExp(`^${pattern}$`);

export const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;
export const LABEL_KEY = whole(KEY);
export const LABEL_VALUE = whole(`(${WORD})?`);
export const LABEL = whole(`${KEY}=(${WORD})?`);
export const TAINT = whole(`${KEY}(=(${WORD})?)?:(${TAINT_EFFECTS.join('|')})`);

export function parseMount(text: string, fullPath: (source: string) => string = resolve): Mount {
  const [source = '', target, ...rest] = text.split(':');
  if (!source || rest.length > 0) throw new InvalidArgumentError('Use FOLDER or FOLDER:PATH-ON-NODES.');
  return { source: fullPath(source), target: target ?? fullPath(source) };
}

export interface ComponentFlag {
  kind: ComponentKind;
  /** `NAME=VALUE`, or nothing to clear the component's flags. */
  flag: string;
}

export function parseFlag(text: string): ComponentFlag {
  const kind = COMPONENT_KINDS.find((candidate) => text.startsWith(`${candidate}:`));
  if (!kind)
    throw new InvalidArgumentError(
      `Use COMPONENT:NAME=VALUE, where COMPONENT is one of ${COMPONENT_KINDS.join(', ')}.`,
    );
  return { kind, flag: text.slice(kind.length + 1).replace(/^-*/, '') };
}

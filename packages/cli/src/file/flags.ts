import { COMPONENT_KINDS, type ComponentKind } from '@coracle/cluster';
import { type ComponentFlag, parseFlag } from '../up-values.ts';
import type { Place } from './place.ts';
import { converted, either, fields, list, pairs, parsed, text, word } from './shapes.ts';

/** Components run in another folder, so a path that is relative to the file must be spelled out for them. */
function withFullPath(flag: string, place: Place): string {
  const [, name = '', value = ''] = /^([^=]+)=(.+)$/.exec(flag) ?? [];
  const isPath = /^(\.\.?|~)\//.test(value) || (/(-(file|config|dir|path)|kubeconfig)$/.test(name) && value !== '-');
  return isPath ? `${name}=${place.resolve(value)}` : flag;
}

const flagName = { expected: "a flag's name", pattern: /^-*[A-Za-z\d][\w.-]*$/ };

const ofOneComponent = either(
  converted(pairs(word("a flag's value"), flagName), (entries) => entries.map(([name, value]) => `${name}=${value}`)),
  list(text('NAME=VALUE')),
);

const byComponent = fields(Object.fromEntries(COMPONENT_KINDS.map((kind) => [kind, ofOneComponent])));

const flagsOf = (kind: ComponentKind, texts: string[] = []) => texts.map((each) => parseFlag(`${kind}:${each}`));

export const flags = converted(
  either(
    converted(byComponent, (given) => COMPONENT_KINDS.flatMap((kind) => flagsOf(kind, given[kind]))),
    list(parsed('COMPONENT:NAME=VALUE', parseFlag)),
  ),
  (all, place): ComponentFlag[] => all.map(({ kind, flag }) => ({ kind, flag: withFullPath(flag, place) })),
);

import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import { plainScalar } from './scalars.ts';

/** Deeper collections go on one line, or their indentation would make the text many times as large as the data. */
const MAX_INDENTED_LEVELS = 24;

/** Writes 64-bit integers, and puts in quotes whatever text Kubernetes would read as something else. */
const kubernetesScalars = new Type('!kubernetes', {
  kind: 'scalar',
  resolve: (text: string) => plainScalar(text).type !== 'str',
  predicate: (value: unknown) => typeof value === 'bigint',
  represent: String,
});
const schema = DEFAULT_SCHEMA.extend({ implicit: [kubernetesScalars] });

/** JSON data as YAML, laid out as kubectl does it. */
export function writeYaml(value: unknown): string {
  return dump(value, { schema, noRefs: true, noArrayIndent: true, lineWidth: -1, flowLevel: MAX_INDENTED_LEVELS });
}

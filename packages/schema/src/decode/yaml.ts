import { badRequest } from '@coracle/api';
import { readYaml, YamlError } from '@coracle/api/yaml';
import { checkLimits, MAX_VALUES } from '../shape/limits.ts';
import type { Parsed } from './json.ts';

/** Reads the first document. This is slow, so a long text belongs on the decoding thread. */
export function parseYamlText(text: string): Parsed {
  try {
    // Each value may have a key.
    const [document] = readYaml(text, { maxNodes: 2 * MAX_VALUES });
    const { value = null, duplicates = [] } = document ?? {};
    checkLimits(value);
    return { value, duplicates };
  } catch (error) {
    throw error instanceof YamlError ? badRequest(`the body is not valid YAML: ${error.message}`) : error;
  }
}

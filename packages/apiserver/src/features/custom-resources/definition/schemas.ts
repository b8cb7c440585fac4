import { type FieldError, stringifyJson } from '@coracle/api';
import { checkpoint, loadCel } from '@coracle/cel';
import type { Job } from '../../../core/jobs/job.ts';
import { ruleDefinitionErrors } from '../schema/rule-definitions.ts';
import { expressionsIn, hasRules } from '../schema/rule-programs.ts';
import { structuralErrors } from '../schema/structural.ts';
import { firstErrors } from '../schema/values.ts';
import { asResource, type Schema } from '../schema/walk.ts';

/** One for each version of a definition. */
type Schemas = (Schema | null)[];

/** Checks the schemas of a definition, except those that it had before. */
export const schemaCheck: Job<Schemas, Schemas, FieldError[]> = {
  name: 'schemaCheck',
  async prepare(schemas) {
    const cel = schemas.some((schema) => schema && hasRules(schema)) ? await loadCel() : undefined;

    function* errorsOfNew(before: Schemas): Iterable<FieldError> {
      const texts = schemas.map((schema) => stringifyJson(schema));
      const checked = new Set(before.map((schema) => stringifyJson(schema)));
      const stored = new Set(before.flatMap((schema) => (schema ? expressionsIn(schema) : [])));
      const isShared = new Set(texts).size === 1;
      for (const [index, text] of texts.entries()) {
        checkpoint();
        const schema = schemas[index];
        if (!schema || checked.has(text)) continue;
        checked.add(text);
        const path = isShared ? 'spec.validation.openAPIV3Schema' : `spec.versions[${index}].schema.openAPIV3Schema`;
        const structural = firstErrors(structuralErrors(schema, path));
        yield* structural.length > 0 || !cel ? structural : ruleDefinitionErrors(cel, asResource(schema), path, stored);
      }
    }
    return (before) => firstErrors(errorsOfNew(before));
  },
};

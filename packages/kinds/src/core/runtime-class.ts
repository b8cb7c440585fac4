import { RuntimeClasses } from '@coracle/api';
import { column, table } from '../kind/columns.ts';
import { nodeLabelWarnings } from '../kind/deprecations.ts';
import { builtIn } from '../kind/served.ts';
import { checkAmount } from '../pod/resources.ts';
import { validating } from '../validation/field.ts';
import { dnsLabel } from '../validation/formats.ts';
import { checkLabels } from '../validation/selectors.ts';

export const runtimeClassKind = builtIn(RuntimeClasses, {
  validate: validating((runtimeClass, old) => {
    const handler = runtimeClass.at('handler').mustBe(dnsLabel);
    if (old) handler.unchanged(old.handler);
    for (const [name, amount] of runtimeClass.at('overhead').at('podFixed').entries()) checkAmount(name, amount);
    checkLabels(runtimeClass.at('scheduling').at('nodeSelector'));
  }),
  warnings: ({ scheduling }) =>
    Object.keys(scheduling?.nodeSelector ?? {}).flatMap((key) => nodeLabelWarnings(key, 'scheduling.nodeSelector:')),
  createOnUpdate: true,
  columns: table(column('Handler', ({ handler }) => handler)),
});

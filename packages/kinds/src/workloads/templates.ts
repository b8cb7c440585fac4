// Two kinds that only hold a template for somebody else.

import {
  type ControllerRevision,
  ControllerRevisions,
  controllerOf,
  type PodTemplate,
  PodTemplates,
  splitApiVersion,
} from '@coracle/api';
import { column, labelsText, NONE, nameColumn, table, templateColumns } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { builtIn } from '../kind/served.ts';
import { defaultTemplate } from '../pod/defaults.ts';
import { disabledInPodSpec } from '../pod/disabled-fields.ts';
import { checkTemplate } from '../pod/spec.ts';
import { podWarnings } from '../pod/warnings.ts';
import { validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';

export const podTemplateKind = builtIn(PodTemplates, {
  defaults: ({ template }) => defaultTemplate(template),
  dropDisabledFields: disabled(...disabledInPodSpec('template.spec')),
  validate: validating((root) => checkTemplate(root.at('template'))),
  warnings: ({ metadata, template }, old) =>
    metadata.generation === old?.metadata.generation ? [] : podWarnings(template, 'template.'),
  generationOf: ({ template }) => template,
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    ...templateColumns<PodTemplate>(({ template }) => template).map((each) => ({ ...each, priority: 0 })),
    column('Pod Labels', ({ template }) => labelsText(template?.metadata?.labels)),
  ],
});

export const controllerRevisionKind = builtIn(ControllerRevisions, {
  validate: validating((revision, old) => {
    revision.at('revision').is(nonNegative);
    revision.at('data').required('data is mandatory');
    if (old) revision.at('data').unchanged(old.data);
  }),
  columns: table<ControllerRevision>(
    column('Controller', (revision) => {
      const owner = controllerOf(revision);
      if (!owner) return NONE;
      const { group } = splitApiVersion(owner.apiVersion);
      return `${owner.kind.toLowerCase()}${group && `.${group}`}/${owner.name}`;
    }),
    column('Revision', ({ revision }) => revision),
  ),
});

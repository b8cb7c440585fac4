import { expect, test } from 'vitest';
import { atOnce } from '../shape/steps.ts';
import { aggregatedDefinitions } from './aggregated.ts';

const KINDS = 'x-kubernetes-group-version-kind';
const widget = { group: 'example.com', version: 'v1', kind: 'Widget' };
const deployment = { group: 'apps', version: 'v1', kind: 'Deployment' };
const to = (name: string) => ({ $ref: `#/definitions/${name}` });
const read = (definitions: unknown) =>
  atOnce(aggregatedDefinitions({ definitions }, 'example.com/v1', new Set(['ObjectMeta'])));

test("a server's kinds come with what they use, and with nothing else", () => {
  const Widget = {
    type: 'object',
    required: ['part'],
    properties: { metadata: to('ObjectMeta'), part: to('Part') },
    [KINDS]: [widget],
  };
  const Part = { type: 'object', description: 'A part.', additionalProperties: { type: 'array', items: to('Part') } };
  expect(read({ Widget, Part, Unused: { type: 'string' }, ObjectMeta: { type: 'string' } })).toEqual({ Widget, Part });
});

test('a server cannot describe the kinds of another group', () => {
  const definitions = read({ Widget: { [KINDS]: [deployment, widget] }, Deployment: { [KINDS]: [deployment] } });
  expect(definitions).toEqual({ Widget: { [KINDS]: [widget] } });
});

test.for([
  [to('Missing'), {}],
  [to('constructor'), {}],
  [{ $ref: 'other.json#/definitions/Widget' }, {}],
  [{ ...to('Widget'), type: 'object' }, to('Widget')],
  [{ type: ['string', 'null'], description: 7 }, {}],
  [{ type: 'array' }, { type: 'array', items: {} }],
  [null, {}],
])('the malformed schema %j is published as %j', ([field, published]) => {
  expect(read({ Widget: { properties: { field }, [KINDS]: [widget] } }).Widget.properties).toEqual({
    field: published,
  });
});

test('a document without definitions adds nothing', () => {
  expect(read('none')).toEqual({});
});

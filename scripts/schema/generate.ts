// Regenerates the *.generated.* files of packages/api: `npm run schema`. The table comes from upstream Kubernetes:
// names, types and merge markers from its OpenAPI, and field numbers from its protobuf descriptors. With
// `--types-only` the table stays as it is, which is enough after a change of the descriptions and needs no upstream.
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { type SchemaTable, schemaTable } from '../../packages/api/src/schema/index.ts';
import { startUpstream, upstreamProgram } from '../../test/support/upstream.ts';
import { readMessages } from './descriptors.ts';
import { buildTable, type Discovery, type OpenApiSchema } from './table.ts';
import { renderTypes } from './typescript.ts';

async function tableFromUpstream(): Promise<SchemaTable> {
  const program = upstreamProgram('kube-apiserver');
  if (!program) throw new Error('kube-apiserver is not on PATH');

  const schemas: Record<string, OpenApiSchema> = {};
  const discovery: Discovery[] = [];
  const upstream = await startUpstream({ controllerManager: false, scheduler: false });
  try {
    const index = (await upstream.getJson('/openapi/v3')) as { paths: object };
    const stableVersions = Object.keys(index.paths).filter((path) => /^(api|apis\/[^/]+)\/v\d+$/.test(path));
    for (const path of stableVersions.sort()) {
      const document = (await upstream.getJson(`/openapi/v3/${path}`)) as { components: { schemas: typeof schemas } };
      Object.assign(schemas, document.components.schemas);
      discovery.push((await upstream.getJson(`/${path}`)) as Discovery);
    }
  } finally {
    await upstream.stop();
  }
  return buildTable(schemas, discovery, readMessages(readFileSync(program)));
}

function renderTable(table: SchemaTable): string {
  const types = Object.entries(table.types).map(([name, type]) => `"${name}":${JSON.stringify(type)}`);
  const resources = table.resources.map((resource) => JSON.stringify(resource));
  return `{"types":{\n${types.join(',\n')}\n},"resources":[\n${resources.join(',\n')}\n]}\n`;
}

const { values: options } = parseArgs({ options: { 'types-only': { type: 'boolean' } } });
const table = options['types-only'] ? schemaTable : await tableFromUpstream();

const output = (name: string) => new URL(`../../packages/api/src/${name}`, import.meta.url);
writeFileSync(output('schema/table.generated.json'), renderTable(table));
writeFileSync(output('objects/kinds.generated.ts'), renderTypes(table));
console.log(`${Object.keys(table.types).length} types, ${table.resources.length} resources and subresources`);

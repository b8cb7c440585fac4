// Regenerates the *.generated.* files of packages/api from upstream Kubernetes: `npm run schema`.
// Names, types and merge markers come from its OpenAPI, and field numbers from its protobuf descriptors.
import { readFileSync, writeFileSync } from 'node:fs';
import { startUpstream, upstreamProgram } from '../../test/support/upstream.ts';
import { readMessages } from './descriptors.ts';
import { buildTable, type Discovery, type OpenApiSchema } from './table.ts';
import { renderTypes } from './typescript.ts';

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

const table = buildTable(schemas, discovery, readMessages(readFileSync(program)));
const types = Object.entries(table.types).map(([name, type]) => `"${name}":${JSON.stringify(type)}`);
const resources = table.resources.map((resource) => JSON.stringify(resource));

const output = (name: string) => new URL(`../../packages/api/src/${name}`, import.meta.url);
writeFileSync(
  output('schema/table.generated.json'),
  `{"types":{\n${types.join(',\n')}\n},"resources":[\n${resources.join(',\n')}\n]}\n`,
);
writeFileSync(output('objects/kinds.generated.ts'), renderTypes(table));
console.log(`${types.length} types, ${resources.length} resources and subresources`);

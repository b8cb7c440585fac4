// Writes the JSON Schema of coracle.yaml from the shapes that read the file.
import { writeFileSync } from 'node:fs';
import { clusterFileSchema } from '../packages/cli/src/file/keys.ts';

writeFileSync(new URL('../coracle.schema.json', import.meta.url), JSON.stringify(clusterFileSchema));

export { reportSchemas } from '../descriptions/index.ts';
export { aggregatedDefinitions } from './aggregated.ts';
export { publishedSchema } from './custom.ts';
export { encodeDocument } from './protobuf.ts';
export { Components, type OpenApiVersion, referenceTo } from './schemas.ts';

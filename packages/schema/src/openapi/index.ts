export { publishedSchema } from './custom.ts';
export { encodeDocument } from './protobuf.ts';
export { Components, type OpenApiVersion, referenceTo } from './schemas.ts';

// All that `loadCel` brings.
export { analyze, CompileError, compile } from './compile.ts';
export { AUTHORIZER, authorizerValue, RESOURCE_CHECK } from './kubernetes/authorizer.ts';
export { unescapeName } from './schema/names.ts';
export { isVisible, mostInRequest, sizeLimitsOf, typeOfSchema } from './schema/shapes.ts';
export { fromSchema } from './schema/values.ts';
export { fromJson } from './values/json.ts';
export { LazyMap } from './values/lazy-map.ts';
export * as types from './values/types.ts';
export { Optional } from './values/values.ts';

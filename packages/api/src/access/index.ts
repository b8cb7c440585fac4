export * from './attributes.ts';
export * from './identities.ts';

export { YamlError } from './error.ts';
export { readYaml, type YamlDocument } from './read.ts';
export { writeYaml } from './write.ts';

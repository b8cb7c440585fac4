import { existsSync, readFileSync } from 'node:fs';
import { decodeText } from '@coracle/api';

export const readIfPresent = (path: string) => (existsSync(path) ? decodeText(readFileSync(path)) : '');

import { prepare } from './machine/prepare.js';

prepare();

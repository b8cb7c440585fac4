import type { Tool } from '../../support/index.ts';
import type { Place, Truth } from './truth.ts';

export interface Case {
  /** Objects, a file under examples/, or a function of the namespace. */
  manifests: object[] | string | ((namespace: string) => object[]);
  /** These are applied first, and must come to serve. */
  before?: object[];
  /** Runs once the manifests are applied. */
  next?(place: Place & { kubectl: Tool }): Promise<unknown>;
  /** What `why` is asked about. By default deployment/web. */
  subject?: string;
  /** By default, that service/web answers. */
  works?: Truth;
  /** What the verdict's text must hold. */
  says?: RegExp[];
}

export interface CorrectCase extends Case {
  /** It really is broken for a while, so it may be called stuck on its way. */
  stumbles?: true;
}

export interface BrokenCase extends Case {
  verdict: `${string} ${string}`;
  /** A command that changes something is suggested, and it is the cure. Without this, none may be. */
  hasFix?: true;
  /** It cannot heal by itself. */
  isFinal?: true;
}

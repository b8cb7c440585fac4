// Every change to an object takes one path, whichever verb asked for it. That is why a rule of admission or validation
// holds for `kubectl create`, `edit`, `patch` and `apply` alike, and for kinds that were defined a minute ago.
// Upstream spreads this over endpoints/handlers and registry/generic/registry/store.go in k8s.io/apiserver.
import type { KubeObject } from '@coracle/api';
import type { Call } from '../request/call.ts';
import { inStage } from '../request/stages.ts';
import { AdmissionRun } from './admission.ts';
import { store, type Written } from './commit.ts';
import { retryOnConflict } from './concurrency.ts';
import { decodeStored } from './decode.ts';

/** What a verb makes of the stored object. Upstream calls the rules of each operation a strategy. */
export interface Change {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
  /** The object that the client asks for, with its defaults. */
  readonly draft: KubeObject;
  /** Sets what only the server may set, and so overrules both the client and mutating admission. */
  prepare(mutated: KubeObject): Promise<KubeObject>;
  /** Refuses by throwing. */
  validate?(object: KubeObject): Promise<void>;
  /** Refuses by throwing too, but only what admission has let pass. */
  beforeStoring?(object: KubeObject): Promise<void>;
}

/** `decode` is given the stored object, if there is one. It is called again if another writer gets there first. */
export function write(call: Call, decode: (old: KubeObject | undefined) => Promise<Change>): Promise<Written> {
  return retryOnConflict(call, async (current) => {
    const old = current && (await inStage('decoding', call, () => decodeStored(call, current)));
    const change = await inStage('decoding', call, () => decode(old));
    const admission = new AdmissionRun(call, change.operation, change.draft, old);

    const mutated = await inStage('mutation', call, () => admission.mutate());
    const object = await inStage('validation', call, () => change.prepare(mutated));
    await inStage('validation', call, () => change.validate?.(object));
    await inStage('admission', call, () => admission.admit(object));
    await change.beforeStoring?.(object);
    return inStage('storage', call, () => store(call, { current, old, object, companions: admission.companions }));
  });
}

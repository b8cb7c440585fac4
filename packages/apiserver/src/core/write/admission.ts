// Admission is where a cluster's own rules meet a write, after authorization has allowed the verb. It has two phases:
// mutating plugins and webhooks may change the object, and validating ones then see the final object and may only
// refuse it. Upstream's counterpart is k8s.io/apiserver/pkg/admission.
import type { KubeObject } from '@coracle/api';
import type { Call } from '../request/call.ts';
import type { AdmissionRequest } from '../request/interfaces.ts';

type Operation = AdmissionRequest['operation'];

/** Admission knows no patches: it sees the create or the update that one amounts to. */
const OPTIONS_KINDS: Record<Operation, string> = {
  CREATE: 'CreateOptions',
  UPDATE: 'UpdateOptions',
  DELETE: 'DeleteOptions',
  CONNECT: '',
};

/** One object's passage through admission. The server's own writes have none, and pass as they are. */
export class AdmissionRun {
  readonly #call: Call;
  readonly #draft: KubeObject;
  readonly #asked: AdmissionRequest | undefined;

  constructor(call: Call, operation: Operation, draft: KubeObject, old?: KubeObject, objectKind = call.kind) {
    const { request, admission, kind, subresource, namespace, options, dryRun } = call;
    this.#call = call;
    this.#draft = draft;
    if (!request || !admission) return;
    this.#asked = {
      request,
      operation,
      kind,
      subresource,
      objectKind,
      namespace,
      name: call.name || draft.metadata?.name || '',
      object: operation === 'DELETE' ? undefined : draft,
      oldObject: old,
      options: options && { ...options, kind: OPTIONS_KINDS[operation] },
      dryRun,
      companions: [],
    };
  }

  /** What admission wants stored together with the object, such as a quota's new usage. */
  get companions(): AdmissionRequest['companions'] {
    return this.#asked?.companions ?? [];
  }

  async mutate(): Promise<KubeObject> {
    if (this.#asked) await this.#call.admission?.mutate(this.#asked);
    return this.#asked?.object ?? this.#draft;
  }

  /** Refuses by throwing. */
  async admit(object: KubeObject): Promise<void> {
    if (!this.#asked) return;
    const name = this.#asked.name || object.metadata?.name || '';
    await this.#call.admission?.validate({ ...this.#asked, name, object: this.#asked.object && object });
  }
}

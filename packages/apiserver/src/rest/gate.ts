import { type FieldError, invalid, type KubeObject } from '@coracle/api';
import type { Kind } from '../kinds/kind.ts';
import type { AdmissionRequest } from '../pipeline/stages.ts';
import { groupOf } from './backend.ts';
import type { Write } from './write.ts';

type Review = Pick<AdmissionRequest, 'operation' | 'object' | 'oldObject'> & { objectKind?: Kind };

/** One object's passage through admission. Without a client there is none, and it lets everything pass. */
export class Gate {
  readonly #write: Write;
  #review: AdmissionRequest | undefined;

  constructor(write: Write, { operation, object, oldObject, objectKind = write.kind }: Review) {
    const { request, admission, kind, subresource, namespace, options, dryRun } = write;
    this.#write = write;
    if (!request || !admission) return;
    const name = write.name || object?.metadata?.name || '';
    const companions: AdmissionRequest['companions'] = [];
    this.#review = {
      request,
      operation,
      kind,
      subresource,
      objectKind,
      namespace,
      name,
      object,
      oldObject,
      options,
      dryRun,
      companions,
    };
  }

  get companions(): AdmissionRequest['companions'] {
    return this.#review?.companions ?? [];
  }

  /** Resolves to the object that takes the place of the one given, if there is one. */
  async mutate(): Promise<KubeObject | undefined> {
    if (!this.#review) return undefined;
    await this.#review.request.giveWay();
    this.#review.request.enter('mutation');
    await this.#write.admission?.mutate(this.#review);
    this.#review.request.enter('validation');
    return this.#review.object;
  }

  async validate(object?: KubeObject): Promise<void> {
    if (!this.#review) return;
    if (object) this.#review = { ...this.#review, object, name: this.#review.name || object.metadata.name || '' };
    await this.#review.request.giveWay();
    this.#review.request.enter('admission');
    await this.#write.admission?.validate(this.#review);
    this.#review.request.enter('storage');
  }
}

export function refuseInvalid(kind: Kind, { metadata }: KubeObject, errors: FieldError[]): void {
  if (errors.length > 0) throw invalid({ group: groupOf(kind), kind: kind.resource.kind }, metadata.name ?? '', errors);
}

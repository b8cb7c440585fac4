import type { DeleteOptions, Draft, KubeObject, Pod, Resource } from '@coracle/api';
import type { ApiRequest } from './request.ts';

/**
 * How code inside the server writes objects: without authorization, admission or field tracking. With a `request`,
 * the write takes its writer, cause and dry run from it.
 */
export interface Objects {
  /** Defaults, prepares, validates and stores. */
  create<T extends KubeObject>(resource: Resource<T>, draft: Draft<T>, request?: ApiRequest): Promise<T>;
  /** Creates the object unless one of its name exists. */
  ensure<T extends KubeObject>(resource: Resource<T>, draft: Draft<T>): Promise<void>;
  /**
   * Stores what `change` makes of a fresh copy, status included, and calls it again after a conflict. None of the
   * kind's update hooks run, but the generation is kept and a finished deletion completes. No change, no write.
   */
  update<T extends KubeObject>(
    resource: Resource<T>,
    target: Target,
    change: (object: T) => void | Promise<void>,
    request?: ApiRequest,
  ): Promise<T>;
  /**
   * Like `update`, for a pod's binding: `change` returns a new pod, which shares with the old one all that stays, and
   * only what is new is normalized. The generation stays too.
   */
  amendPod(target: Target, change: (old: Pod) => Pod, request?: ApiRequest): Promise<void>;
  /** As a client's DELETE: with grace, finalizers and preconditions. */
  delete(resource: Resource, target: Target, options?: DeleteOptions, request?: ApiRequest): Promise<void>;
}

export interface Target {
  readonly namespace?: string | undefined;
  readonly name: string;
}

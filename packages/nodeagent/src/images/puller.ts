import type { RegistryCredentials, Runtime } from '../runtime/runtime.ts';
import { untilEither } from '../timing.ts';

interface Pull {
  done: Promise<void>;
  waiters: number;
  cancel: AbortController;
}

/**
 * Pods that want one image share one pull, which is called off when the last of them leaves. Different
 * images are pulled side by side. Pods with different credentials never share, or one could ride on the other's.
 */
export class ImagePuller {
  readonly #runtime: Runtime;
  readonly #pulls = new Map<string, Pull>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  async pull(image: string, credentials: readonly RegistryCredentials[], signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const key = JSON.stringify([image, credentials]);
    const pull = this.#pulls.get(key) ?? this.#begin(image, credentials);
    this.#pulls.set(key, pull);
    pull.waiters++;
    try {
      await untilEither(pull.done, signal);
      signal.throwIfAborted();
    } finally {
      if (--pull.waiters === 0) {
        this.#pulls.delete(key);
        pull.cancel.abort();
      }
    }
  }

  #begin(image: string, credentials: readonly RegistryCredentials[]): Pull {
    const cancel = new AbortController();
    const attempt = (login: RegistryCredentials | undefined) => this.#runtime.pullImage(image, login, cancel.signal);
    let done = attempt(credentials[0]);
    for (const login of credentials.slice(1)) done = done.catch(() => attempt(login));
    return { done, waiters: 0, cancel };
  }
}

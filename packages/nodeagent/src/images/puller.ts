import type { RegistryCredentials, Runtime } from '../model/runtime.ts';
import { untilEither } from '../system/timing.ts';
import type { PulledImages } from './pulled-images.ts';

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
  readonly #pulled: PulledImages | undefined;
  readonly #pulls = new Map<string, Pull>();

  constructor(runtime: Runtime, pulled?: PulledImages) {
    this.#runtime = runtime;
    this.#pulled = pulled;
  }

  /** Fails every pull that is under way. Their pods try again after the usual back-off. */
  callOff(why: string): void {
    for (const { cancel } of this.#pulls.values()) cancel.abort(new Error(why));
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
    const withEachLogin = () => {
      let pull = attempt(credentials[0]);
      for (const login of credentials.slice(1)) pull = pull.catch(() => attempt(login));
      return pull;
    };
    const done = (this.#pulled?.note(image, withEachLogin) ?? withEachLogin()).catch((error) => {
      throw cancel.signal.aborted ? cancel.signal.reason : error;
    });
    return { done, waiters: 0, cancel };
  }
}

import type { Kind } from '@coracle/kinds';
import type { AdmissionRequest } from '../../../core/request/interfaces.ts';
import { type Plugin, REFUSED_BY } from './plugin.ts';

/** Runs plugins in order. Which of them concern a kind and operation is worked out once. */
export class Chain {
  readonly #plugins: readonly Plugin[];
  readonly #concerned = new WeakMap<Kind, Map<string, Plugin[]>>();

  constructor(plugins: readonly Plugin[]) {
    this.#plugins = plugins;
  }

  async run(phase: 'mutate' | 'validate', admission: AdmissionRequest): Promise<void> {
    const { request } = admission;
    for (const plugin of this.#pluginsFor(admission)) {
      const turn = plugin[phase] && request.giveWay();
      if (turn) await turn;
      try {
        const outcome = plugin[phase]?.(admission);
        const paths = outcome instanceof Promise ? await outcome : outcome;
        if (paths?.length) request.mutations.push({ by: plugin.name, paths });
      } catch (error) {
        request.annotations[REFUSED_BY] ??= plugin.name;
        throw error;
      }
    }
  }

  #pluginsFor({ kind, operation, subresource, request }: AdmissionRequest): Plugin[] {
    const byOperation = this.#concerned.get(kind) ?? new Map<string, Plugin[]>();
    let plugins = byOperation.get(operation + subresource);
    if (!plugins) {
      const { group, resource } = request.attributes;
      const target = `${operation} ${resource}${group && `.${group}`}${subresource && `/${subresource}`}`;
      plugins = this.#plugins.filter(({ targets }) => !targets || targets.includes(target));
      this.#concerned.set(kind, byOperation.set(operation + subresource, plugins));
    }
    return plugins;
  }
}

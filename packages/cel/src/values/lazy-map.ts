import { attempt, Failure } from '../limits/budget.ts';
import { Mapping, type Value } from './values.ts';

/** A map whose values are computed when an expression first reads them, and only once even if that fails. */
export class LazyMap<Recipe> extends Mapping {
  readonly #recipes: ReadonlyMap<string, Recipe>;
  readonly #compute: (recipe: Recipe, key: string) => Value;
  readonly #outcomes = new Map<string, Value | Failure>();

  constructor(recipes: ReadonlyMap<string, Recipe>, compute: (recipe: Recipe, key: string) => Value) {
    super();
    this.#recipes = recipes;
    this.#compute = compute;
  }

  keys(): string[] {
    return [...this.#recipes.keys()];
  }

  get(key: Value): Value | undefined {
    const recipe = typeof key === 'string' ? this.#recipes.get(key) : undefined;
    if (typeof key !== 'string' || recipe === undefined) return undefined;
    if (!this.#outcomes.has(key))
      this.#outcomes.set(
        key,
        attempt(() => this.#compute(recipe, key)),
      );
    const outcome = this.#outcomes.get(key);
    if (outcome instanceof Failure) throw outcome;
    return outcome;
  }
}

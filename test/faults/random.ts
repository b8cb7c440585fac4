import { createHash } from 'node:crypto';

/** Choices that follow from a name alone. Each actor forks its own, so that timing cannot change another's. */
export class Random {
  readonly #name: string;
  #drawn = 0;

  constructor(name: string | number) {
    this.#name = String(name);
  }

  fork(name: string | number): Random {
    return new Random(`${this.#name}/${name}`);
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    const bits = createHash('sha256')
      .update(`${this.#name}#${this.#drawn++}`)
      .digest()
      .readUInt32BE();
    return least + (bits % (most - least + 1));
  }

  pick<T>(choices: readonly T[]): T {
    const choice = choices[this.between(0, choices.length - 1)];
    if (choice === undefined) throw new Error('there is nothing to pick from');
    return choice;
  }

  shuffle<T>(items: readonly T[]): T[] {
    const shuffled: T[] = [];
    for (const item of items) shuffled.splice(this.between(0, shuffled.length), 0, item);
    return shuffled;
  }
}

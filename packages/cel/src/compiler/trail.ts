/** A step into a list's items, or a map's keys or values. Any other step is a field's name. */
export const ITEMS = '@items';
export const KEYS = '@keys';
export const VALUES = '@values';
export const INDICES = '@indices';

/**
 * The way from a variable to a part of its value, such as `self`, `ports`, `@items`, `name`.
 *
 * Kubernetes keeps it in a Go slice, so two trails that grow from one may share the room for their last step, and the
 * later overwrites the earlier. In `self.a.all(x, x.b.all(y, y == x.c))`, `x.b` ends up with the size of `x.c`. That
 * decides whether some real rules are accepted, so it is kept.
 */
export class Trail {
  static readonly empty = new Trail([], 0);

  readonly #room: string[];
  readonly length: number;

  private constructor(room: string[], length: number) {
    this.#room = room;
    this.length = length;
  }

  get steps(): string[] {
    return this.#room.slice(0, this.length);
  }

  to(step: string): Trail {
    // Go doubles the room whenever it is full.
    const isFull = (this.length & (this.length - 1)) === 0;
    const room = isFull ? this.steps : this.#room;
    room[this.length] = step;
    return new Trail(room, this.length + 1);
  }
}

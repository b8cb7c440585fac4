/** Counts what each client has under way, so that one pod cannot take what all of a node's pods share. */
export class ClientLimit {
  readonly #most: number;
  readonly #taken = new Map<string, number>();

  constructor(most: number) {
    this.#most = most;
  }

  /** Says no to a client that has its share already. After a yes, `giveBack` must follow. */
  take(client: string): boolean {
    const taken = this.#taken.get(client) ?? 0;
    if (taken < this.#most) this.#taken.set(client, taken + 1);
    return taken < this.#most;
  }

  giveBack(client: string): void {
    const left = (this.#taken.get(client) ?? 0) - 1;
    if (left > 0) this.#taken.set(client, left);
    else this.#taken.delete(client);
  }
}

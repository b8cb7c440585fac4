import { createHash } from 'node:crypto';
import { BoundedMap, type QueuingConfiguration } from '@coracle/api';

export interface LevelLimits {
  readonly seats: number;
  /** Without it, a request that finds no seat is refused. */
  readonly queuing?: QueuingConfiguration | undefined;
}

export interface Waiter {
  /** How many seats it takes. */
  readonly width: number;
  /** Called once it has them. */
  start(): void;
}

interface Queue {
  readonly waiters: Set<Waiter>;
  /** The seats that it has been given, on a scale shared by all queues. The lowest goes next. */
  served: number;
}

const MAX_REMEMBERED_HANDS = 64;

/** The seats of one priority level, and the queues that share them evenly among flows. It has no clock and no I/O. */
export class Level {
  #limits: LevelLimits;
  /** Only the queues in which somebody waits, by their number. */
  readonly #queues = new Map<number, Queue>();
  readonly #hands = new BoundedMap<string, number[]>(MAX_REMEMBERED_HANDS);
  #occupied = 0;
  #progress = 0;

  constructor(limits: LevelLimits) {
    this.#limits = limits;
  }

  get limits(): LevelLimits {
    return this.#limits;
  }

  set limits(limits: LevelLimits) {
    this.#limits = limits;
    this.#hands.clear();
    this.#dispatch();
  }

  /** Takes seats if they are free and nobody is ahead. */
  tryTake(width: number): boolean {
    if (this.#queues.size > 0 || !this.#fits(width)) return false;
    this.#occupied += width;
    return true;
  }

  /** Joins the shortest of the flow's queues. Returns the way to leave it, or undefined if even that one is full. */
  enqueue(flow: string, waiter: Waiter): (() => void) | undefined {
    const { queuing } = this.#limits;
    if (!queuing) return undefined;
    const lengthOf = (number: number) => this.#queues.get(number)?.waiters.size ?? 0;
    const hand = this.#hands.get(flow) ?? dealHand(flow, queuing);
    this.#hands.set(flow, hand);
    const number = hand.reduce((best, each) => (lengthOf(each) < lengthOf(best) ? each : best));
    if (lengthOf(number) >= queuing.queueLengthLimit) return undefined;
    // A queue that was empty joins the next round. Such queues could otherwise keep this round going for ever.
    const queue = this.#queues.get(number) ?? { waiters: new Set(), served: this.#progress + 1 };
    this.#queues.set(number, queue);
    queue.waiters.add(waiter);
    return () => {
      this.#remove(number, queue, waiter);
      this.#dispatch();
    };
  }

  release(width: number): void {
    this.#occupied -= width;
    this.#dispatch();
  }

  /** A request wider than the whole level runs alone. */
  #fits(width: number): boolean {
    return this.#occupied === 0 || this.#occupied + width <= this.#limits.seats;
  }

  #remove(number: number, queue: Queue, waiter: Waiter): void {
    if (queue.waiters.delete(waiter) && queue.waiters.size === 0) this.#queues.delete(number);
  }

  #dispatch(): void {
    while (this.#queues.size > 0 && this.#fits(1)) {
      const [number, queue] = [...this.#queues].reduce((best, each) => (each[1].served < best[1].served ? each : best));
      const [waiter] = queue.waiters;
      if (!waiter || !this.#fits(waiter.width)) return;
      this.#remove(number, queue, waiter);
      this.#progress = queue.served;
      queue.served += waiter.width;
      this.#occupied += waiter.width;
      waiter.start();
    }
  }
}

/** Shuffle sharding: a flow always gets the same few queues, and two flows rarely get all the same ones. */
export function dealHand(flow: string, { queues, handSize }: QueuingConfiguration): number[] {
  let entropy = BigInt(`0x${createHash('sha256').update(flow).digest('hex')}`);
  const hand: number[] = [];
  for (let left = queues; left > 0 && hand.length < handSize; left--) {
    let card = Number(entropy % BigInt(left));
    entropy /= BigInt(left);
    for (const dealt of hand.toSorted((a, b) => a - b)) if (card >= dealt) card++;
    hand.push(card);
  }
  return hand;
}

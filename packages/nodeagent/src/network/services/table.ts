// The node's table in the kernel. A transaction there is all or nothing, so one rule that the kernel refuses
// would hold up every Service. This finds whose rule it was, and loads the others.
import { messageOf } from '@coracle/api';
import { type Nft, type Ruleset, runNft, transaction } from '../nftables.ts';
import { buildRuleset, type NodeNetwork } from './ruleset.ts';
import { noRules, type ServiceRules } from './service-rules.ts';

/** Reloading a firewall may delete every table, so a load that changes nothing still looks for it this often. */
export const CHECK_MS = 30_000;

export class NftTable {
  /** Whether the latest load replaced the whole table, which may have been missing. */
  wasReplaced = false;
  readonly #network: NodeNetwork;
  readonly #nft: Nft;
  #present: Ruleset | undefined;
  #seenAt = 0;
  /** Rules that the kernel has taken before, and so are not suspected first. */
  readonly #accepted = new WeakSet<ServiceRules>();

  constructor(network: NodeNetwork, nft = runNft) {
    this.#network = network;
    this.#nft = nft;
  }

  /**
   * Makes the table hold these Services' rules. Resolves to those that the kernel refused, each with its reason, and
   * rejects if the fault is no Service's. Call it one at a time.
   */
  async load(services: readonly ServiceRules[]): Promise<Map<ServiceRules, string>> {
    if (await this.#commit(services).then(yes, no)) return new Map();

    // An nft that was killed may have got its transaction through.
    const present = this.#present;
    this.#present = undefined;
    await this.#rehearse([]);
    const refused = new Map(await this.#findRefused(services.filter((each) => !this.#accepted.has(each))));
    const rest = services.map((each) => (refused.has(each) ? noRules(each.clusterIp) : each));
    this.#present = present;
    if (refused.size > 0 && (await this.#commit(rest).then(yes, no))) return refused;

    // Someone else has changed the table. Replacing it forgets session affinity, and so comes last.
    this.#present = undefined;
    await this.#commit(rest).catch((error) => {
      for (const each of services) this.#accepted.delete(each);
      throw error;
    });
    return refused;
  }

  async #commit(services: readonly ServiceRules[]): Promise<void> {
    const wanted = buildRuleset(this.#network, services);
    const commands = transaction(this.#present, wanted);
    // The chain is there already, so this does nothing but fail if the table is gone.
    if (commands.length === 0 && performance.now() - this.#seenAt >= CHECK_MS)
      commands.push('add chain ip coracle refuse');
    if (commands.length > 0) {
      await this.#nft(['-f', '-'], commands);
      this.#seenAt = performance.now();
    }
    this.wasReplaced = !this.#present;
    this.#present = wanted;
    for (const each of services) this.#accepted.add(each);
  }

  /** Halves the suspects until each refused one stands alone. */
  async #findRefused(candidates: readonly ServiceRules[]): Promise<[ServiceRules, string][]> {
    const [first] = candidates;
    if (!first) return [];
    try {
      await this.#rehearse(candidates);
      return [];
    } catch (error) {
      if (candidates.length === 1) return [[first, reasonIn(messageOf(error))]];
      const half = Math.ceil(candidates.length / 2);
      return [
        ...(await this.#findRefused(candidates.slice(0, half))),
        ...(await this.#findRefused(candidates.slice(half))),
      ];
    }
  }

  /** The kernel checks a table of only these Services, and keeps nothing. */
  #rehearse(services: readonly ServiceRules[]): Promise<unknown> {
    const commands = transaction(undefined, buildRuleset(this.#network, services), 'ip coracle-rehearsal');
    return this.#nft(['--check', '-f', '-'], commands);
  }
}

const [yes, no] = [() => true, () => false];

/** nft's first complaint, without the position before it and the quoted rule after it. */
const reasonIn = (output: string) => /Error: (.*)/.exec(output)?.[1] ?? output;

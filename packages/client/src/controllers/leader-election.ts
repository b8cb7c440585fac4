import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { isAlreadyExists, isConflict, type Lease, Leases, messageOf, microTimestamp } from '@coracle/api';
import { problemsOnly, Reported } from '../log.ts';
import type { Client } from '../rest/client.ts';
import { childAbort, pause } from '../waiting.ts';
import { createEnvironment, type Environment } from './environment.ts';

/** Which Lease `runAsLeader` competes for, and as whom. */
export interface Election {
  /** The Lease. */
  name: string;
  namespace: string;
  /** Unique among live candidates. One that restarts under its old identity leads again without waiting. */
  identity?: string;
  /** How long the others wait for a silent leader. By default 15. The leader gives up after two thirds of it. */
  leaseSeconds?: number;
  /** Called when another candidate is first seen to lead. */
  onStandby?(leader: string): void;
}

/**
 * Waits for the Lease, then runs `lead` in an environment whose signal aborts when the Lease is lost.
 * Losing it rejects, and the process should then exit. A clean stop hands the Lease over.
 */
export async function runAsLeader(
  { client, log, signal }: Pick<Environment, 'client' | 'log' | 'signal'>,
  election: Election,
  lead: (environment: Environment) => Promise<void>,
): Promise<void> {
  const elector = new LeaderElector(client, election);
  const leaseMs = elector.leaseSeconds * 1000;
  const reported = new Reported();
  const report = (error: unknown) => {
    // Candidates race for the Lease. But one that lacks the rights, the namespace or the server would wait for ever.
    const isExpected = client.quiet || signal.aborted || isConflict(error) || isAlreadyExists(error) || isAbort(error);
    const level = !isExpected && reported.isNew(messageOf(error)) ? 'warn' : 'debug';
    log[level]({ lease: election.name, error: messageOf(error) }, 'cannot write the lease');
    return false;
  };

  let renewed: number;
  for (let attempts = 0; ; attempts++) {
    renewed = performance.now();
    if (await elector.claim(signal).catch(report)) break;
    await pause(Math.min(25 * 2 ** attempts, leaseMs / 15), signal);
    if (signal.aborted) return;
  }
  log.info({ lease: election.name, identity: elector.identity }, 'leading');

  const term = childAbort(signal);
  const lost = new Error(`lost the lease ${election.namespace}/${election.name}`);
  const giveUpAfter = (since: number) => setTimeout(() => term.abort(lost), since + leaseMs / 1.5 - performance.now());
  let deadline = giveUpAfter(renewed);

  async function keepRenewing(): Promise<void> {
    for (let held = true; ; ) {
      await pause(held ? leaseMs / 5 : leaseMs / 60, term.signal);
      if (term.signal.aborted) return;
      const began = performance.now();
      held = await elector.claim(term.signal).catch(report);
      if (elector.rival) term.abort(lost);
      if (!held) continue;
      clearTimeout(deadline);
      deadline = giveUpAfter(began);
    }
  }

  const renewing = keepRenewing();
  try {
    await lead(createEnvironment(client, { signal: term.signal, log: log === problemsOnly ? undefined : log }));
  } finally {
    term.abort();
    await renewing;
    clearTimeout(deadline);
    if (term.signal.reason !== lost) await elector.release().catch(report);
  }
  if (term.signal.reason === lost) throw lost;
}

const isAbort = (error: unknown) => error instanceof Error && error.name === 'AbortError';

class LeaderElector {
  readonly identity: string;
  readonly leaseSeconds: number;
  /** Who else was last seen to hold the Lease. */
  rival: string | undefined;

  readonly #client: Client;
  readonly #election: Election;
  #held: Lease | undefined;
  /** Expiry is timed from when a renewal was first seen here, so the machines' clocks need not agree. */
  #seen = { renewal: '', at: 0 };

  constructor(client: Client, election: Election) {
    this.identity = election.identity ?? `${hostname()}_${randomUUID()}`;
    this.leaseSeconds = election.leaseSeconds ?? 15;
    this.#client = client.with({ timeoutMs: this.leaseSeconds * 200 });
    this.#election = election;
  }

  /** Takes or renews the Lease, unless another holds it. */
  async claim(signal: AbortSignal): Promise<boolean> {
    const { name, namespace } = this.#election;
    const lease = this.#held ?? (await this.#client.find(Leases, { name, namespace }, { signal }));
    this.#held = undefined;
    if (lease && this.#isAnothers(lease)) return false;

    const now = microTimestamp();
    const kept = lease?.spec.holderIdentity === this.identity ? lease.spec : undefined;
    const spec = {
      holderIdentity: this.identity,
      leaseDurationSeconds: this.leaseSeconds,
      acquireTime: kept?.acquireTime ?? now,
      renewTime: now,
      leaseTransitions: (lease?.spec.leaseTransitions ?? 0) + (lease && !kept ? 1 : 0),
    };
    this.#held = lease
      ? await this.#client.update(Leases, { ...lease, spec }, { signal })
      : await this.#client.create(Leases, { metadata: { name, namespace }, spec }, { signal });
    this.rival = undefined;
    return true;
  }

  async release(): Promise<void> {
    const lease = this.#held ?? (await this.#client.find(Leases, this.#election, { timeoutMs: 1000 }));
    if (lease?.spec.holderIdentity !== this.identity) return;
    const spec = { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 };
    await this.#client.update(Leases, { ...lease, spec }, { timeoutMs: 1000 }).catch((error) => {
      if (!isConflict(error)) throw error;
    });
  }

  #isAnothers({ spec: { holderIdentity, renewTime, leaseDurationSeconds = 0 } }: Lease): boolean {
    if (!holderIdentity || holderIdentity === this.identity) return false;
    const renewal = `${holderIdentity} ${renewTime}`;
    if (renewal !== this.#seen.renewal) this.#seen = { renewal, at: performance.now() };
    if (this.rival !== holderIdentity) this.#election.onStandby?.(holderIdentity);
    this.rival = holderIdentity;
    return performance.now() - this.#seen.at < leaseDurationSeconds * 1000;
  }
}

import {
  ApiError,
  equalJson,
  isAlreadyExists,
  isConflict,
  isNodeReady,
  isNotFound,
  messageOf,
  type Node,
  Nodes,
} from '@coracle/api';
import {
  backoff,
  type Environment,
  type EventRecorder,
  onAbort,
  pause,
  pauseUnlessHurried,
  trackActivity,
} from '@coracle/client';
import { Wakeup } from '../system/timing.ts';
import { type NodeFacts, newNode, nodeStatus } from './node-status.ts';

/** Creates the Node, or finds it. A refusal is fatal unless it may pass. */
export async function registerNode({ client, log, signal }: Environment, facts: () => NodeFacts): Promise<Node> {
  const { name } = facts().settings;
  for (let failures = 0; ; failures++) {
    try {
      return (
        (await client.find(Nodes, { name }, { signal })) ?? (await client.create(Nodes, newNode(facts()), { signal }))
      );
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ApiError && error.code === 422) throw error;
      if (!isAlreadyExists(error) && failures % 20 === 5)
        log.warn({ error: messageOf(error) }, 'cannot register the node; retrying');
      await pause(backoff(failures, 25, 2000), signal);
    }
  }
}

/** Keeps the Node's status true. It writes only when the facts have changed, or someone has overwritten them. */
export class NodeReporter {
  /** The Node as last seen. One that is deleted is not registered again until the agent restarts. */
  node: Node;
  readonly #wakeup = new Wakeup();

  constructor(node: Node) {
    this.node = node;
  }

  factsChanged(): void {
    this.#wakeup.notify();
  }

  async run(environment: Environment, events: EventRecorder, facts: () => NodeFacts): Promise<void> {
    const { client, informers, log, signal } = environment;
    const { name } = this.node.metadata;
    const unsubscribe = informers.of(Nodes, { fieldSelector: `metadata.name=${name}` }).subscribe(({ object }) => {
      this.node = object;
      this.#wakeup.notify();
    });
    onAbort(signal, unsubscribe);
    let failures = 0;
    let problem = '';
    trackActivity(signal, {
      unfinished: () =>
        this.#wakeup.isAsleep && failures === 0
          ? []
          : [`node ${name} has a status to report${failures > 0 ? `: ${problem}` : ''}`],
      retry: this.#wakeup.notify,
    });
    let written: { version: string; status: unknown } | undefined;
    while (!signal.aborted) {
      const { node } = this;
      const current = facts();
      const status = nodeStatus(node.status, current);
      try {
        const isWritten = written?.version === node.metadata.resourceVersion && equalJson(written.status, status);
        if (!isWritten && !equalJson(status, node.status)) {
          const answer = await client.updateStatus(Nodes, { ...node, status }, { signal, timeoutMs: 10_000 });
          written = { version: answer.metadata.resourceVersion, status };
          const readiness = isNodeReady(answer) ? 'NodeReady' : 'NodeNotReady';
          if (isNodeReady(answer) !== isNodeReady(node))
            events.normal(node, readiness, `Node ${node.metadata.name} status is now: ${readiness}`);
        }
        failures = 0;
      } catch (error) {
        problem = messageOf(error);
        // After a conflict the informer rings.
        if (isConflict(error) || isNotFound(error)) failures = 0;
        else if (failures++ % 20 === 3)
          log.warn({ error: messageOf(error) }, "cannot write the node's status; retrying");
      }
      if (failures > 0) void pauseUnlessHurried(backoff(failures, 50, 2000), signal).then(this.#wakeup.notify);
      await this.#wakeup.wait(signal, current.settings.heartbeatInterval);
    }
  }
}

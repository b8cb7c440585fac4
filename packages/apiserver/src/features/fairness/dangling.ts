// A FlowSchema whose priority level is missing matches no request. Its `Dangling` condition says so.
import {
  equalJson,
  type FlowSchema,
  FlowSchemas,
  isNotFound,
  PriorityLevelConfigurations,
  setCondition,
} from '@coracle/api';
import { WorkQueue } from '@coracle/client';
import type { ServerContext } from '../../core/request/context.ts';

/** Every API server runs this, and writes only what differs. */
export function reportDanglingSchemas({ store, objects, log, signal }: ServerContext): void {
  function conditionsOf({ spec, status }: FlowSchema) {
    const { name } = spec.priorityLevelConfiguration;
    const reference = `This FlowSchema references the PriorityLevelConfiguration object named "${name}"`;
    const verdict = store.get(PriorityLevelConfigurations, undefined, name)
      ? { status: 'False', reason: 'Found', message: `${reference} and it exists` }
      : { status: 'True', reason: 'NotFound', message: `${reference} but there is no such object` };
    const known = status.conditions?.map((condition) => ({ type: '', status: '', ...condition }));
    return setCondition(known, { type: 'Dangling', ...verdict });
  }

  const queue = new WorkQueue({
    name: 'flowschemas',
    signal,
    async work(name) {
      const schema = store.get(FlowSchemas, undefined, name)?.object;
      if (!schema || equalJson(conditionsOf(schema), schema.status.conditions)) return;
      await objects.update(FlowSchemas, { name }, (fresh) => {
        fresh.status.conditions = conditionsOf(fresh);
      });
    },
    onError(err, schema) {
      if (!isNotFound(err)) log.warn({ err, schema }, 'cannot update the status of a FlowSchema');
    },
  });
  store.follow(FlowSchemas, ({ entry }) => queue.add(entry.name));
  store.follow(PriorityLevelConfigurations, ({ type }) => {
    if (type !== 'MODIFIED') for (const { name } of store.list(FlowSchemas)) queue.add(name);
  });
}

import {
  type FlowSchemaSpec,
  FlowSchemas,
  type KubeObject,
  PriorityLevelConfigurations,
  type Resource,
} from '@coracle/api';
import type { Store } from '../../core/storage/format/store.ts';
import { defaultLevels, defaultSchemas, MANDATORY } from './defaults.ts';
import { Level } from './level.ts';

/** A FlowSchema joined to its priority level. */
export interface Route {
  readonly name: string;
  readonly spec: FlowSchemaSpec;
  readonly schemaUid: string;
  readonly levelUid: string;
  /** Absent if it is exempt. */
  readonly level: Level | undefined;
}

function specsOf<T extends KubeObject & { spec: unknown }>(
  store: Store,
  resource: Resource<T>,
  defaults: Record<string, T['spec']>,
) {
  const specs = new Map<string, { uid: string; spec: T['spec'] }>();
  for (const { name, object } of store.list(resource)) specs.set(name, { uid: object.metadata.uid, spec: object.spec });
  for (const [name, spec] of Object.entries(defaults)) {
    if (MANDATORY.includes(name)) specs.set(name, { uid: specs.get(name)?.uid ?? '', spec });
  }
  return specs;
}

/** The routes in the order in which they are tried. A level in `levels` is kept, with whoever sits or waits there. */
export function buildRoutes(store: Store, totalSeats: number, levels: Map<string, Level>): Route[] {
  const configurations = specsOf(store, PriorityLevelConfigurations, defaultLevels);
  let totalShares = 0;
  for (const { spec } of configurations.values()) totalShares += spec.limited?.nominalConcurrencyShares ?? 0;
  for (const name of levels.keys()) if (!configurations.get(name)?.spec.limited) levels.delete(name);
  for (const [name, { spec }] of configurations) {
    if (!spec.limited) continue;
    const { nominalConcurrencyShares = 0, limitResponse } = spec.limited;
    const limits = {
      seats: Math.ceil((totalSeats * nominalConcurrencyShares) / totalShares),
      queuing: limitResponse.queuing,
    };
    const level = levels.get(name) ?? new Level(limits);
    level.limits = limits;
    levels.set(name, level);
  }

  const routes = [...specsOf(store, FlowSchemas, defaultSchemas)].flatMap(([name, { uid, spec }]) => {
    const levelName = spec.priorityLevelConfiguration.name;
    const configuration = configurations.get(levelName);
    return configuration
      ? { name, spec, schemaUid: uid, levelUid: configuration.uid, level: levels.get(levelName) }
      : [];
  });
  return routes.sort((a, b) => a.spec.matchingPrecedence - b.spec.matchingPrecedence || (a.name < b.name ? -1 : 1));
}

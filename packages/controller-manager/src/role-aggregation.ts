import { type ClusterRole, ClusterRoles, equalJson, matchesSelector, type PolicyRule } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from './framework/context.ts';
import { keysOf, reconcileWoken } from './framework/reconciling.ts';

/** The rules of all the roles that `role` selects, each once. */
export function aggregatedRules(role: ClusterRole, roles: readonly ClusterRole[]): PolicyRule[] {
  const byName = roles.filter((other) => other !== role).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const selected = new Set<ClusterRole>();
  for (const selector of role.aggregationRule?.clusterRoleSelectors ?? []) {
    for (const other of byName) if (matchesSelector(selector, other.metadata.labels)) selected.add(other);
  }
  const rules = [...selected].flatMap((other) => other.rules ?? []);
  return [...new Map(rules.map((rule) => [JSON.stringify(Object.entries(rule).sort()), rule])).values()];
}

export function roleAggregationController({ informers }: Context): Reconciler {
  const roles = informers.of(ClusterRoles);
  const aggregating = roles.index((role) => (role.aggregationRule ? [''] : []));
  return reconcileWoken(roles, [onChange(roles, () => keysOf(aggregating('')))], async (role, { client }) => {
    const rules = aggregatedRules(role, roles.list());
    if (role.aggregationRule && !equalJson(rules, role.rules ?? []))
      await client.update(ClusterRoles, { ...role, rules });
  });
}

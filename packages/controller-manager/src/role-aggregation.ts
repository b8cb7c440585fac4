import { type ClusterRole, ClusterRoles, equalJson, matchesSelector, type PolicyRule } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from './context.ts';
import { keysOf, reconcileWoken } from './reconciling.ts';

/** The rules of all the roles that `role` selects, each once. */
export function aggregatedRules(role: ClusterRole, roles: readonly ClusterRole[]): PolicyRule[] {
  const byName = roles.filter((other) => other !== role).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const rules = (role.aggregationRule?.clusterRoleSelectors ?? [])
    .flatMap((selector) => byName.filter((other) => matchesSelector(selector, other.metadata.labels)))
    .flatMap((other) => other.rules ?? []);
  return rules.filter((rule, index) => rules.findIndex((other) => equalJson(rule, other)) === index);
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

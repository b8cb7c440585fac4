import { type PodDisruptionBudget, PodDisruptionBudgets } from '@coracle/api';
import { column, count, table } from '../kind/columns.ts';
import { builtIn, specOf } from '../kind/served.ts';
import { checkConditions } from '../validation/conditions.ts';
import { validating } from '../validation/field.ts';
import { nonNegative, pathSegment } from '../validation/formats.ts';
import { checkLabelSelector } from '../validation/selectors.ts';
import { checkPodShare } from './selected-template.ts';

export const disruptionBudgetKind = builtIn(PodDisruptionBudgets, {
  validateName: pathSegment,
  validate: validating((budget) => {
    const spec = budget.at('spec');
    const bounds = (['minAvailable', 'maxUnavailable'] as const).filter((key) => spec.value?.[key] !== undefined);
    if (bounds.length > 1) spec.invalid('minAvailable and maxUnavailable cannot be both set');
    for (const key of bounds) checkPodShare(spec.at(key));
    checkLabelSelector(spec.at('selector'));
    spec.at('unhealthyPodEvictionPolicy').oneOf(['AlwaysAllow', 'IfHealthyBudget']);
  }),
  generationOf: specOf,
  updateNeedsVersion: true,
  columns: table<PodDisruptionBudget>(
    column('Min Available', ({ spec }) => String(spec.minAvailable ?? 'N/A')),
    column('Max Unavailable', ({ spec }) => String(spec.maxUnavailable ?? 'N/A')),
    count('Allowed Disruptions', ({ status }) => status.disruptionsAllowed),
  ),
  subresources: {
    status: {
      type: 'part',
      validate: validating<PodDisruptionBudget, PodDisruptionBudget>((budget) => {
        const status = budget.at('status');
        checkConditions(status.at('conditions'));
        for (const key of ['disruptionsAllowed', 'currentHealthy', 'desiredHealthy', 'expectedPods'] as const)
          status.at(key).is(nonNegative);
      }),
    },
  },
});

import { Deployments, findCondition, type HorizontalPodAutoscaler, type KubeObject, StatefulSets } from '@coracle/api';
import { type Finding, kubectl } from '../diagnosis.ts';
import type { Facts } from '../observe/facts.ts';
import { labelOf, labelOfObject } from '../subject.ts';
import { waitingForController } from './controller.ts';
import { likelyMeant } from './typos.ts';
import { examineWorkload } from './workload.ts';

/** New pods have no metrics at first. */
const FIRST_METRICS_MS = 120_000;

export function targetOf({ spec: { scaleTargetRef } }: HorizontalPodAutoscaler, facts: Facts): KubeObject | undefined {
  return facts.workloads.find(
    ({ kind, metadata }) => kind === scaleTargetRef.kind && metadata.name === scaleTargetRef.name,
  );
}

export function examineAutoscaler(autoscaler: HorizontalPodAutoscaler, facts: Facts): Finding[] {
  const { metadata, spec, status } = autoscaler;
  const target = targetOf(autoscaler, facts);
  const { apiVersion, kind } = spec.scaleTargetRef;
  const resource = [Deployments, StatefulSets].find((each) => each.kind === kind && each.apiVersion === apiVersion);
  // The controller notices that its target has come or gone only in its next round.
  if (!target && resource && facts.wasListed(resource)) return [missingTarget(autoscaler, facts)];

  const able = findCondition(status.conditions, 'AbleToScale');
  const active = findCondition(status.conditions, 'ScalingActive');
  const isOld = (status.observedGeneration ?? Number.POSITIVE_INFINITY) < (metadata.generation ?? 0);
  const missesWhatExists = target && able?.status === 'False' && /" not found/.test(able.message ?? '');
  if (!able || isOld || missesWhatExists)
    return [waitingForController(facts, 'Waiting for its controller to look at it.')];

  const failure = [able, active].find((each) => each?.status === 'False' && each.reason !== 'ScalingDisabled');
  const ofTarget = target ? examineWorkload(target, facts).filter(({ isStuck }) => isStuck) : [];
  if (!failure)
    return ofTarget.length > 0 || active ? ofTarget : [waitingForController(facts, 'Waiting for its first metrics.')];

  const { reason = 'CannotScale', message = '', lastTransitionTime = '' } = failure;
  const lacksMetrics = /^FailedGet\w*Metric$/.test(reason) && !/missing request/.test(message);
  if (lacksMetrics && ofTarget.length > 0) return ofTarget;
  return [
    {
      step: 'controllers',
      isStuck: !lacksMetrics || facts.now - Date.parse(lastTransitionTime) > FIRST_METRICS_MS,
      reason,
      message: `It cannot scale ${labelOf(kind, spec.scaleTargetRef.name)}: ${message}`,
      commands: [kubectl(metadata.namespace, 'describe', labelOfObject(autoscaler))],
    },
  ];
}

function missingTarget(autoscaler: HorizontalPodAutoscaler, facts: Facts): Finding {
  const { kind, name } = autoscaler.spec.scaleTargetRef;
  const { namespace } = autoscaler.metadata;
  const meant = likelyMeant(
    name,
    facts.workloads.filter((each) => each.kind === kind),
  );
  const patch = JSON.stringify({ spec: { scaleTargetRef: { name: meant } } });
  return {
    step: 'controllers',
    isStuck: true,
    reason: 'MissingTarget',
    message: `Its target ${labelOf(kind, name)} does not exist.${meant ? ` There is a ${labelOf(kind, meant)}.` : ''}`,
    cause: { summary: `${labelOf(kind, name)} is missing` },
    commands: [
      meant
        ? kubectl(namespace, 'patch', labelOfObject(autoscaler), '--type=merge', '-p', patch)
        : kubectl(namespace, 'get', 'deployments,statefulsets'),
    ],
  };
}

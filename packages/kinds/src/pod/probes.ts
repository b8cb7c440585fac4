import type { Container, HTTPGetAction, Lifecycle, LifecycleHandler, Probe } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { headerName, nonNegative, portNumber, portNumberOrName } from '../validation/formats.ts';

export const PROBE_NAMES = ['livenessProbe', 'readinessProbe', 'startupProbe'] as const;

const TIMINGS = [
  'initialDelaySeconds',
  'timeoutSeconds',
  'periodSeconds',
  'successThreshold',
  'failureThreshold',
] as const;

export function checkProbes(container: Field<Container>): void {
  for (const name of PROBE_NAMES) {
    const probe = container.at(name);
    if (!probe.isSet) continue;
    checkHandler(probe.holding(probe.value), ['exec', 'httpGet', 'tcpSocket', 'grpc']);
    for (const key of TIMINGS) probe.at(key).is(nonNegative);
    const gracePeriod = probe.at('terminationGracePeriodSeconds');
    if ((gracePeriod.value ?? 1) <= 0) gracePeriod.invalid('must be greater than 0');
    if (name === 'readinessProbe') {
      if (gracePeriod.isSet) gracePeriod.invalid('must not be set for readinessProbes');
    } else if (probe.value?.successThreshold !== 1) probe.at('successThreshold').invalid('must be 1');
  }
}

export function checkLifecycle(lifecycle: Field<Lifecycle>, gracePeriod: number | bigint = 0): void {
  for (const hook of [lifecycle.at('postStart'), lifecycle.at('preStop')]) {
    if (!hook.isSet) continue;
    checkHandler(hook.holding(hook.value), ['exec', 'httpGet', 'tcpSocket', 'sleep']);
    const seconds = hook.value?.sleep?.seconds ?? 0;
    const isChosen = hook.keysSet(['exec', 'httpGet', 'tcpSocket', 'sleep'])[0] === 'sleep';
    if (isChosen && (seconds < 0 || seconds > gracePeriod)) {
      const rule = `must be non-negative and less than terminationGracePeriodSeconds (${gracePeriod})`;
      hook.at('sleep').holding(seconds).invalid(rule);
    }
  }
}

type Handler = LifecycleHandler & Pick<Probe, 'grpc'>;

function checkHandler(handler: Field<Handler>, types: (keyof Handler)[]): void {
  const [chosen, ...others] = handler.keysSet(types);
  if (!chosen) handler.missing('must specify a handler type');
  for (const other of others) handler.at(other).forbidden('may not specify more than 1 handler type');
  if (chosen === 'exec') handler.at('exec').at('command').required();
  if (chosen === 'httpGet') checkHttpGet(handler.at('httpGet'));
  if (chosen === 'tcpSocket') handler.at('tcpSocket').at('port').or(0).mustBe(portNumberOrName);
  if (chosen === 'grpc') handler.at('grpc').at('port').or(0).is(portNumber);
}

function checkHttpGet(action: Field<HTTPGetAction>): void {
  action.at('port').or(0).mustBe(portNumberOrName);
  action.at('scheme').oneOf(['HTTP', 'HTTPS']);
  const headers = action.at('httpHeaders');
  for (const { name } of headers.value ?? []) headers.holding(name).mustBe(headerName);
}

import { badRequest, invalid, type Pod } from '@coracle/api';
import { passOn } from '@coracle/component/splice';
import { type Format, faultsOf, nonNegative } from '@coracle/kinds';
import type { ConnectSubresource } from '../../core/request/served-kind.ts';
import { type Agents, accepted } from './agents.ts';
import { send } from './exchange.ts';
import { containerPath, isOn } from './options.ts';

const positive: Format<number> = (value) => (value > 0 ? [] : ['must be greater than 0']);

export function logSubresource(agents: Agents): ConnectSubresource<Pod> {
  return {
    type: 'connect',
    kindName: 'Pod',
    verbs: ['get'],
    async connect(pod, request) {
      const { query, response, signal } = request;
      const path = `/containerLogs/${containerPath(pod, query)}?${agentQuery(query, pod.metadata.name)}`;
      if (!pod.spec.nodeName) return { status: 204, body: '', contentType: 'text/plain' };
      const answer = await accepted(await send(agents.ofPod(pod), { path, signal }));
      if (request.isUpgrade) return (await import('./websocket.ts')).sendOverWebSocket(request, answer);
      // Only text is passed on, so that a node cannot serve a page from the API server's origin.
      answer.headers = { 'content-type': 'text/plain' };
      await passOn(answer, response);
      return undefined;
    },
  };
}

/** The options, checked, with only those that are set. */
function agentQuery(query: URLSearchParams, podName: string): URLSearchParams {
  const options = {
    tailLines: integer(query, 'tailLines'),
    limitBytes: integer(query, 'limitBytes'),
    sinceSeconds: integer(query, 'sinceSeconds'),
    sinceTime: query.get('sinceTime') || undefined,
  };
  const faults = faultsOf(options, (root) => {
    root.at('tailLines').is(nonNegative);
    root.at('limitBytes').is(positive);
    root.at('sinceSeconds').is(positive);
    root.at('sinceTime').is((time) => (Number.isNaN(Date.parse(time)) ? ['must be a time in RFC 3339 form'] : []));
    if (root.at('sinceSeconds').isSet)
      root.at('sinceTime').absent('at most one of `sinceTime` or `sinceSeconds` may be specified');
  });
  if (faults.length > 0) throw invalid({ group: '', kind: 'PodLogOptions' }, podName, faults);
  const checked = new URLSearchParams();
  for (const [name, value] of Object.entries(options)) if (value !== undefined) checked.set(name, String(value));
  for (const name of ['follow', 'previous', 'timestamps']) if (isOn(query, name)) checked.set(name, 'true');
  return checked;
}

function integer(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (!text) return undefined;
  if (!/^-?\d{1,19}$/.test(text)) throw badRequest(`${name} must be a whole number, not ${JSON.stringify(text)}`);
  return Number(text);
}

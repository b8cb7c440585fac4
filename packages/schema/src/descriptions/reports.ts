// The kinds that the API server computes and the schema table does not have: metrics.k8s.io and coracle.dev. So their
// descriptions come with their fields' types.
import type { JsonObject } from '../shape/json-value.ts';

const ofType = (type: string) => (description: string) => ({ type, description });
const text = ofType('string');
const number = ofType('number');
const flag = ofType('boolean');
const object = (description: string, properties?: JsonObject) => ({ type: 'object', description, properties });
const list = (description: string, properties?: JsonObject) => ({
  type: 'array',
  description,
  items: { type: 'object', properties },
});

const usage = {
  cpu: text('Cores in use, averaged over `window`, such as 250m.'),
  memory: text('Bytes in the working set, such as 64Mi.'),
};

const measurement = {
  timestamp: text('When the measurement ended.'),
  window: text('How long the measurement took, such as 15s.'),
};

const verdict = {
  plugin: text('The scheduler plugin that said no.'),
  reason: text('Why, in the words of the FailedScheduling event.'),
  figures: object('The amounts that it went by.'),
};

const placement = {
  namespace: text("The pod's namespace."),
  name: text("The pod's name."),
  uid: text("The pod's uid."),
  nodeCount: number('How many nodes there were to choose from.'),
  ranking: list('The chosen node first, then the runners-up. Empty if no node would do.', {
    node: text("The node's name."),
    total: number('Its whole score. The highest wins.'),
    scores: object('What each plugin gave it.'),
  }),
  refused: list('A sample of the nodes that were ruled out, in which every reason appears.', {
    node: text("The node's name."),
    verdicts: list('What ruled it out.', verdict),
  }),
  podVerdict: object('Set if the pod itself was at fault, so that no node was looked at.', verdict),
};

/** By their names in OpenAPI. */
export const reportSchemas: Readonly<Record<string, JsonObject>> = {
  'io.k8s.metrics.v1beta1.NodeMetrics': object(
    'The CPU and memory in use on the node of the same name, as `kubectl top node` shows them.',
    { ...measurement, usage: object('What its pods use together.', usage) },
  ),
  'io.k8s.metrics.v1beta1.PodMetrics': object(
    'The CPU and memory that the pod of the same name uses. `kubectl top pod` and autoscalers read it.',
    {
      ...measurement,
      containers: list('One entry for each container that runs.', {
        name: text("Which container of the pod's `spec`."),
        usage: object('What that container uses.', usage),
      }),
    },
  ),
  'dev.coracle.v1.Placement': object('What the scheduler last decided about a pod. `coracle why` reads it.', placement),
  'dev.coracle.v1.Refusal': object('A request that the API server lately refused. `coracle why` reads it.', {
    time: number('When, in milliseconds since 1970.'),
    count: number('How often it was refused in this way.'),
    gate: text('The stage that refused it: authentication, authorization, admission, validation or storage.'),
    by: text('The admission plugin, webhook, policy or quota that refused it.'),
    user: text('Who asked.'),
    isOwn: flag('True if that was you.'),
    verb: text('What was asked, such as create.'),
    group: text('The API group that it was asked of.'),
    resource: text('The plural, such as pods.'),
    subresource: text('The part of it, such as status.'),
    namespace: text('Where. Empty for the whole cluster.'),
    name: text('Which object. Empty if the request was refused before its body was read.'),
    code: number('The HTTP status of the answer.'),
    reason: text('What went wrong, as a word such as Forbidden.'),
    message: text('What the user was told.'),
    causes: list('Each separate fault.', { field: text('Where it is.'), message: text('What is wrong there.') }),
  }),
  'dev.coracle.v1.Trace': object("An object's latest change, with its causes and effects. `coracle trace` reads it.", {
    changes: list('The writes in the chain, oldest first.', {
      id: text('The resourceVersion that the write made.'),
      parent: text('The `id` of the change that led to this one.'),
      isInferred: flag('True if the writer named no cause, so that `parent` is the previous change of the object.'),
      time: number('When, in milliseconds since 1970.'),
      writer: text('Who wrote it.'),
      kind: text("The object's kind."),
      namespace: text("The object's namespace."),
      name: text("The object's name."),
      summary: text('What changed, in a few words.'),
      request: object('How long each stage of the API server took, and what admission changed.'),
      placement: object("For a pod that was scheduled: the scheduler's reasons.", placement),
    }),
    hasHidden: flag('True if changes were left out because you may not read their objects.'),
    isTruncated: flag('True if the chain was cut short.'),
    earlierRequest: text('If a component made this change, the `id` of the last one that somebody else asked for.'),
  }),
  'dev.coracle.v1.History': object('The changes of one object. `coracle history` reads it.', {
    changes: list('The oldest first.', {
      id: text('The resourceVersion that the write made.'),
      time: number('When, in milliseconds since 1970.'),
      writer: text('Who wrote it.'),
      manager: text('The program that sent the request.'),
      summary: text('What changed, in a few words.'),
      isStatus: flag('True if nothing but the status changed.'),
      cause: object('The change that the writer says it acted on.'),
      fields: list('Each `path` that changed, with its `action` and its values `from` and `to`.'),
      moreFields: number('How many further fields changed.'),
    }),
    fights: list('Each `path` at which two `writers` keep undoing each other.'),
    hasValues: flag('False for a Secret, and if you may not watch the object.'),
    isTruncated: flag('True if earlier changes are no longer remembered.'),
  }),
  'dev.coracle.v1.PodSockets': object("What listens in a pod's network, as its node sees it. `coracle why` reads it.", {
    uid: text("The pod's uid."),
    sockets: list('Those that take connections or datagrams.', {
      protocol: text('TCP or UDP.'),
      address: text('`0.0.0.0` is every IPv4 address, `::` every IPv6 address, and `*` every address of both.'),
      port: number('Its port.'),
      isForeign: flag("True if it is on the node's network and belongs to a process outside the pod."),
    }),
    isPartial: flag('True if some were left out.'),
  }),
};

import type { Descriptions } from './format.ts';
import { conditionOf, conditions, specAndStatus } from './recurring.ts';

const lendablePercent = 'How many of its seats other levels may use while they are idle, in percent. Default 0.';

export const flowControl: Descriptions = {
  FlowSchema: {
    _: 'Sorts requests to the API server into a priority level, and into flows that take turns within it.',
    ...specAndStatus,
  },
  FlowSchemaSpec: {
    _: 'Which requests are meant, and where they wait.',
    priorityLevelConfiguration: 'The level that the requests go to.',
    matchingPrecedence: 'Of the schemas that match a request, the lowest number wins. From 1 to 10000; default 1000.',
    distinguisherMethod: 'How the requests are split into flows. Without it they are all one flow.',
    rules: 'Which requests it takes. One matching rule is enough.',
  },
  PriorityLevelConfigurationReference: {
    _: 'Points to a priority level.',
    name: 'Its `metadata.name`. While there is no such level, the schema is passed over.',
  },
  FlowDistinguisherMethod: {
    _: 'Splits requests into flows, so that a busy one cannot crowd out the rest.',
    type: 'ByUser or ByNamespace.',
  },
  PolicyRulesWithSubjects: {
    _: 'Matches a request that comes from one of the subjects, and fits one of the rules.',
    subjects: 'Whose requests are meant.',
    resourceRules: 'Which of their requests for resources.',
    nonResourceRules: 'Which of their requests for other paths.',
  },
  Subject: {
    _: 'Who makes a request.',
    kind: 'User, Group or ServiceAccount. The field of that name must be set.',
    user: 'For the kind User: which one.',
    group: 'For the kind Group: which one.',
    serviceAccount: 'For the kind ServiceAccount: which one.',
  },
  UserSubject: { _: 'Matches by user.', name: 'The name that authentication reports, or "*" for everyone.' },
  GroupSubject: { _: 'Matches by group.', name: 'A group such as system:authenticated, or "*" for every group.' },
  ServiceAccountSubject: {
    _: 'Matches by ServiceAccount.',
    namespace: 'The namespace that it is in.',
    name: 'Its name, or "*" for all in that namespace.',
  },
  ResourcePolicyRule: {
    _: 'Matches a request for a resource that fits every field.',
    verbs: 'Such as get or list, or "*" for all.',
    apiGroups: 'The groups to match. "" is the core group, and "*" is all.',
    resources: 'Plurals such as pods, subresources such as pods/status, or "*" for all.',
    namespaces: 'The namespaces to match, or "*" for any. That does not cover requests with no namespace.',
    clusterScope: 'Also match requests with no namespace, such as for nodes, or a list across all namespaces.',
  },
  NonResourcePolicyRule: {
    _: 'Matches a request for a path that is no resource.',
    verbs: 'HTTP methods in lower case, or "*" for all.',
    nonResourceURLs: 'Paths such as /healthz. One whose last segment is a star matches all beneath it.',
  },
  FlowSchemaStatus: { _: 'Whether a FlowSchema can be used.', conditions },
  FlowSchemaCondition: conditionOf('a FlowSchema', 'Dangling, which is True while its priority level is missing.'),

  PriorityLevelConfiguration: {
    _: "A share of the API server's capacity, counted in seats, so that a flood of one sort of request spares the others.",
    ...specAndStatus,
  },
  PriorityLevelConfigurationSpec: {
    _: 'Whether a level is limited, and how.',
    type: 'Limited, or Exempt for requests that never wait.',
    limited: 'The settings for the type Limited.',
    exempt: 'The settings for the type Exempt.',
  },
  LimitedPriorityLevelConfiguration: {
    _: 'How many requests of a level may run at once.',
    nominalConcurrencyShares: "Its weight when the server's seats are divided among the levels. Default 30.",
    limitResponse: 'What happens to a request when all its seats are taken.',
    lendablePercent,
    borrowingLimitPercent: 'How many seats it may borrow, in percent of its own. By default there is no limit.',
  },
  ExemptPriorityLevelConfiguration: {
    _: 'An exempt level needs no seats, but can hold some back from the others.',
    nominalConcurrencyShares: "Its weight when the server's seats are divided among the levels. Default 0.",
    lendablePercent,
  },
  LimitResponse: {
    _: 'Whether requests wait for a seat.',
    type: 'Queue lets them wait. Reject answers 429 at once.',
    queuing: 'The shape of the queues, for the type Queue.',
  },
  QueuingConfiguration: {
    _: 'Each flow is dealt a few of many queues, so that two flows rarely share all of theirs.',
    queues: 'How many queues the level has. Default 64.',
    handSize: 'How many of them each flow is dealt. A request joins the shortest. Default 8.',
    queueLengthLimit: 'How many requests can wait in one queue. Further ones get 429. Default 50.',
  },
  PriorityLevelConfigurationStatus: { _: 'What is known of a priority level.', conditions },
  PriorityLevelConfigurationCondition: conditionOf('a priority level', 'What the finding is about, in CamelCase.'),
};

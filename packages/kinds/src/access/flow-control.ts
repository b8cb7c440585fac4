import {
  type FlowSchema,
  FlowSchemas,
  type FlowSubject,
  findCondition,
  type LimitResponse,
  type PolicyRulesWithSubjects,
  type PriorityLevelConfiguration,
  PriorityLevelConfigurations,
} from '@coracle/api';
import { column, NONE, table } from '../kind/columns.ts';
import type { PartSubresource } from '../kind/kind.ts';
import { builtIn, ignoredFields, specOf, statusOnly } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { between, dnsLabel, dnsSubdomain, type Format } from '../validation/formats.ts';

const KNOWN_VERBS = ['*', 'create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'proxy', 'update', 'watch'];
const positive: Format<number> = (value) => (value > 0 ? [] : ['must be positive']);
const queuingOf = ({ spec }: PriorityLevelConfiguration) => spec.limited?.limitResponse?.queuing;

type Conditioned = FlowSchema | PriorityLevelConfiguration;

const status: PartSubresource<Conditioned> = {
  ...statusOnly,
  validate: validating<Conditioned, Conditioned>((root) => {
    const types = new Set<string>();
    for (const condition of root.at('status').at('conditions').items())
      condition.at('type').or('').uniqueIn(types).required();
  }),
};

export const flowControlKinds = [
  builtIn(FlowSchemas, {
    defaults({ spec }) {
      spec.matchingPrecedence ||= 1000;
    },
    validate: validating(checkFlowSchema),
    generationOf: specOf,
    columns: table<FlowSchema>(
      column('PriorityLevel', ({ spec }) => spec.priorityLevelConfiguration.name),
      column('MatchingPrecedence', ({ spec }) => spec.matchingPrecedence),
      column('DistinguisherMethod', ({ spec }) => spec.distinguisherMethod?.type ?? NONE),
    ).concat(column('MissingPL', ({ status }) => findCondition(status.conditions, 'Dangling')?.status ?? '?')),
    subresources: { status },
  }),
  builtIn(PriorityLevelConfigurations, {
    defaults: defaultLevel,
    validate: validating(checkLevel),
    warnings: ({ spec: { limited, exempt } }) =>
      ignoredFields('spec', {
        'limited.lendablePercent': limited?.lendablePercent,
        'limited.borrowingLimitPercent': limited?.borrowingLimitPercent,
        'exempt.lendablePercent': exempt?.lendablePercent,
        'exempt.nominalConcurrencyShares': exempt?.nominalConcurrencyShares,
      }),
    generationOf: specOf,
    columns: table<PriorityLevelConfiguration>(
      column('Type', ({ spec }) => spec.type),
      column('NominalConcurrencyShares', ({ spec }) => spec.limited?.nominalConcurrencyShares ?? NONE),
      column('Queues', (level) => queuingOf(level)?.queues ?? NONE),
      column('HandSize', (level) => queuingOf(level)?.handSize ?? NONE),
      column('QueueLengthLimit', (level) => queuingOf(level)?.queueLengthLimit ?? NONE),
    ),
    subresources: { status },
  }),
];

function checkFlowSchema(schema: Field<FlowSchema>): void {
  const spec = schema.at('spec');
  const precedence = spec.at('matchingPrecedence').is(between(1, 10_000));
  if (precedence.value === 1 && schema.value?.metadata.name !== 'exempt') {
    precedence.invalid("only the schema named 'exempt' may have matchingPrecedence 1");
  }
  spec.at('distinguisherMethod').ifSet((method) => method.at('type').mustBeOneOf(['ByNamespace', 'ByUser']));
  spec.at('priorityLevelConfiguration').at('name').required('must reference a priority level').is(dnsSubdomain);
  spec.at('rules').items().forEach(checkRules);
}

function checkRules(rules: Field<PolicyRulesWithSubjects>): void {
  rules.at('subjects').required('subjects must contain at least one value').items().forEach(checkSubject);
  if (rules.keysSet(['resourceRules', 'nonResourceRules']).length === 0) {
    rules.missing('at least one of resourceRules and nonResourceRules has to be non-empty');
  }
  for (const rule of rules.at('resourceRules').items()) {
    const verbs = rule.at('verbs').required('verbs must contain at least one value');
    for (const verb of verbs.items()) verb.reportedAt(verbs).mustBeOneOf(KNOWN_VERBS);
    for (const namespace of rule.at('namespaces').items()) if (namespace.value !== '*') namespace.mustBe(dnsLabel);
    rule.at('apiGroups').required('resource rules must supply at least one api group');
    rule.at('resources').required('resource rules must supply at least one resource');
    if (!rule.value?.clusterScope)
      rule.at('namespaces').required('resource rules that are not cluster scoped must supply at least one namespace');
  }
  for (const rule of rules.at('nonResourceRules').items()) {
    for (const key of ['verbs', 'nonResourceURLs'] as const)
      rule.at(key).required(`${key} must contain at least one value`);
  }
}

function checkSubject(subject: Field<FlowSubject>): void {
  if (!subject.passes(() => subject.at('kind').mustBeOneOf(['Group', 'ServiceAccount', 'User']))) return;
  const kind = subject.value?.kind;
  for (const [name, key] of [
    ['ServiceAccount', 'serviceAccount'],
    ['User', 'user'],
    ['Group', 'group'],
  ] as const) {
    const detail = subject.at(key);
    if (kind !== name) detail.absent(`${key} is forbidden when subject kind is not '${name}'`);
    else
      detail.required(`${key} is required when subject kind is '${name}'`).ifSet((each) => each.at('name').required());
  }
}

function defaultLevel(level: PriorityLevelConfiguration): void {
  const { spec } = level;
  if (spec.exempt) spec.exempt = { nominalConcurrencyShares: 0, lendablePercent: 0, ...spec.exempt };
  if (spec.limited) spec.limited = { nominalConcurrencyShares: 30, lendablePercent: 0, ...spec.limited };
  const queuing = queuingOf(level);
  if (!queuing) return;
  queuing.queues ||= 64;
  queuing.handSize ||= 8;
  queuing.queueLengthLimit ||= 50;
}

function checkLevel(level: Field<PriorityLevelConfiguration>): void {
  const spec = level.at('spec');
  const type = spec.at('type').mustBeOneOf(['Exempt', 'Limited']);
  if ((type.value === 'Exempt') !== (level.value?.metadata.name === 'exempt'))
    type.invalid("must be 'Exempt' if and only if `name` is 'exempt'");
  const limited = spec.at('limited');
  if (type.value === 'Exempt') limited.absent('must be nil if the type is not Limited');
  if (type.value !== 'Limited') return;
  spec.at('exempt').absent('must be nil if the type is Limited');
  if (!limited.required('must not be empty when type is Limited').isSet) return;
  limited.at('nominalConcurrencyShares').is((shares) => (shares < 0 ? ['must be a non-negative integer'] : []));
  limited.at('lendablePercent').is(between(0, 100));
  limited
    .at('borrowingLimitPercent')
    .is((percent) => (percent < 0 ? ['if specified, must be a non-negative integer'] : []));
  checkResponse(limited.at('limitResponse'));
}

function checkResponse(response: Field<LimitResponse>): void {
  const type = response.at('type').mustBeOneOf(['Queue', 'Reject']).value;
  const queuing = response.at('queuing');
  if (type === 'Reject') queuing.absent('must be nil if limited.limitResponse.type is not Limited');
  if (type !== 'Queue') return;
  queuing.required('must not be empty if limited.limitResponse.type is Limited');
  for (const key of ['queues', 'handSize', 'queueLengthLimit'] as const) queuing.at(key).is(positive);
  const { queues = 0, handSize = 0 } = queuing.value ?? {};
  if (queues > 10_000_000) queuing.at('queues').invalid('must not be greater than 10000000');
  if (handSize > queues) queuing.at('handSize').invalid(`should not be greater than queues (${queues})`);
  // A hand is dealt from one 60-bit hash.
  const bits = Math.ceil(Math.log2(queues) * handSize);
  if (handSize <= queues && bits > 60)
    queuing
      .at('handSize')
      .invalid(`required entropy bits of deckSize ${queues} and handSize ${handSize} should not be greater than 60`);
}

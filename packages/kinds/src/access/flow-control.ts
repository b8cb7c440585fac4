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

const KNOWN_VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'proxy', 'update', 'watch'];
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
  const precedence = spec
    .at('matchingPrecedence')
    .is((value) => (value <= 0 ? ['must be a positive value'] : []))
    .is((value) => (value > 10_000 ? ['must not be greater than 10000'] : []));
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
    checkVerbs(rule.at('verbs'));
    namedIn(rule.at('apiGroups').required('resource rules must supply at least one api group'), 'api groups');
    namedIn(rule.at('resources').required('resource rules must supply at least one resource'), 'resources');
    if (!rule.value?.clusterScope)
      rule.at('namespaces').required('resource rules that are not cluster scoped must supply at least one namespace');
    for (const namespace of namedIn(rule.at('namespaces'), 'namespaces')) namespace.mustBe(namespaceName);
  }
  for (const rule of rules.at('nonResourceRules').items()) {
    checkVerbs(rule.at('verbs'));
    const urls = rule.at('nonResourceURLs').required('nonResourceURLs must contain at least one value');
    for (const url of namedIn(urls, 'non-resource URLs')) url.mustBe(urlPattern);
  }
}

/** The items of a list that has no wildcard. One that has it may have nothing else. */
function namedIn(list: Field<string[]>, what: string): Field<string>[] {
  if (!list.value?.includes('*')) return list.items();
  if (list.length > 1) list.invalid(`if '*' is present, must not specify other ${what}`);
  return [];
}

function checkVerbs(verbs: Field<string[]>): void {
  for (const verb of namedIn(verbs.required('verbs must contain at least one value'), 'verbs'))
    verb.reportedAt(verbs).mustBeOneOf(KNOWN_VERBS);
}

const namespaceName: Format = (name) =>
  dnsLabel(name).map((fault) => `each member of this list must be '*' or a DNS-1123 label; ${fault}`);

const urlPattern: Format = (path) => {
  if (!path) return ['must not be empty'];
  if (!path.startsWith('/')) return ['must start with slash'];
  if (path.includes(' ')) return ['must not contain white-space'];
  if (path.includes('//')) return ['must not contain double slash'];
  return path.replace(/\/\*$/, '').includes('*') ? ['wildcard can only do suffix matching'] : [];
};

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
  if (kind !== 'ServiceAccount') return;
  subject.at('serviceAccount').ifSet((account) => {
    if (account.value?.name && account.value.name !== '*') account.at('name').is(dnsSubdomain);
    account.at('namespace').required('must specify namespace for service account').is(dnsLabel);
  });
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

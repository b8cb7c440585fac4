// Who may do what, and how to ask about that.
import { answer } from './authentication.ts';
import type { Descriptions } from './format.ts';

const resourceRule = {
  verbs:
    'What may be done, such as get, list or watch to read, and create, patch, update or delete to write. "*" is everything.',
  apiGroups: 'The groups that the resources are in. "" is the core group, and "*" is all.',
  resources: 'Plurals such as pods, or subresources such as pods/log. "*" is all.',
  resourceNames: 'Only the objects with these names. If empty, all of them.',
};
const nonResourceURLs = 'Paths that are no resource, such as /healthz. A star at the end matches any rest.';

const rules = 'What it allows. Rules only add up: nothing can be denied.';
const subjects = 'The users, groups and ServiceAccounts that get the rights.';

export const rbac: Descriptions = {
  Role: { _: 'A set of rights within one namespace. It has no effect until a RoleBinding gives it to someone.', rules },
  ClusterRole: {
    _: 'A set of rights that can be given in the whole cluster, or in single namespaces. It can also cover nodes and the like.',
    rules,
    aggregationRule: 'If set, a controller overwrites `rules` with those of other ClusterRoles.',
  },
  AggregationRule: {
    _: 'Builds one ClusterRole out of others.',
    clusterRoleSelectors: 'The rules of every ClusterRole that matches any of these are taken in.',
  },
  PolicyRule: {
    _: 'Allows some verbs, either on resources or on other paths.',
    ...resourceRule,
    nonResourceURLs: `${nonResourceURLs} They count only through a ClusterRoleBinding.`,
  },
  RoleBinding: {
    _: "Gives someone the rights of a Role or a ClusterRole, within the binding's own namespace.",
    subjects,
    roleRef: 'The Role or ClusterRole to give. It cannot be changed.',
  },
  ClusterRoleBinding: {
    _: 'Gives someone the rights of a ClusterRole in the whole cluster, and so in every namespace.',
    subjects,
    roleRef: 'The ClusterRole to give. It cannot be changed.',
  },
  RoleRef: {
    _: 'Points to a set of rights.',
    apiGroup: 'Always rbac.authorization.k8s.io, which is the default.',
    kind: 'Role or ClusterRole.',
    name: "The role's `metadata.name`. Until there is such a role, the binding gives nothing.",
  },
  Subject: {
    _: 'Someone who gets rights. Users and groups are only names that authentication reports, and not objects.',
    kind: 'User, Group or ServiceAccount.',
    apiGroup: 'Filled in for you: rbac.authorization.k8s.io, or empty for a ServiceAccount.',
    name: 'Which user, group or ServiceAccount. Case matters.',
    namespace: "Only for a ServiceAccount: where it is. In a RoleBinding the default is the binding's namespace.",
  },
};

const review = { spec: 'The question.', status: answer };

const attributes = {
  resourceAttributes: 'The request in question, if it is for a resource such as pods.',
  nonResourceAttributes: 'The request in question, if it is for another path. Give only one of the two.',
};

const selectorAttributes = {
  rawSelector: 'The selector as text, as it stands in the URL.',
  requirements: 'The selector taken apart into tests. Give only one of the two forms.',
};

export const authorization: Descriptions = {
  SubjectAccessReview: { _: 'Asks whether a certain user may make a certain request. It is not stored.', ...review },
  LocalSubjectAccessReview: {
    _: 'Asks whether a certain user may make a request in this namespace. The right to ask can be given by a Role.',
    ...review,
  },
  SelfSubjectAccessReview: {
    _: 'Asks whether you may make a certain request, as `kubectl auth can-i` does.',
    ...review,
  },
  SelfSubjectRulesReview: {
    _: 'Asks for all that you may do in a namespace, as `kubectl auth can-i --list` does. It is for showing, not for deciding.',
    ...review,
  },
  SubjectAccessReviewSpec: {
    _: 'A request, and who would make it.',
    ...attributes,
    user: 'The name of the user. Give this, `groups`, or both.',
    groups: "The groups to take the user to be in. They are not looked up from the user's name.",
    uid: "The user's uid, for authorizers that go by it.",
    extra: 'What else authentication reported of the user, for authorizers that go by it.',
  },
  SelfSubjectAccessReviewSpec: { _: 'A request that you would make.', ...attributes },
  ResourceAttributes: {
    _: 'A request for a resource.',
    verb: 'What would be done, such as get or create. "*" asks about everything.',
    group: 'The API group. Empty for the core group.',
    version: 'The API version, which RBAC pays no heed to.',
    resource: 'The plural, such as pods.',
    subresource: 'The part of it, such as log or status.',
    namespace: 'Where. If empty, in the whole cluster.',
    name: 'Which object. If empty, all of them.',
    fieldSelector: 'The field selector that would narrow a list or watch.',
    labelSelector: 'The label selector that would narrow a list or watch.',
  },
  FieldSelectorAttributes: { _: 'A field selector, in one of two forms.', ...selectorAttributes },
  LabelSelectorAttributes: { _: 'A label selector, in one of two forms.', ...selectorAttributes },
  NonResourceAttributes: {
    _: 'A request for a path that is no resource.',
    path: 'Such as /healthz.',
    verb: 'The HTTP method in lower case, such as get.',
  },
  SubjectAccessReviewStatus: {
    _: 'The verdict on a request.',
    allowed: 'Whether the request would be let through.',
    denied: 'True if an authorizer forbids it outright, which is more than that none allows it.',
    reason: 'Why, such as which binding allows it.',
    evaluationError: 'What went wrong on the way, such as a missing role. The verdict may stand all the same.',
  },
  SelfSubjectRulesReviewSpec: {
    _: 'Where you want to know your rights.',
    namespace: 'The namespace to list them for.',
  },
  SubjectRulesReviewStatus: {
    _: "A user's rights, in no order and perhaps with repeats.",
    resourceRules: 'What you may do with resources.',
    nonResourceRules: 'What you may do at other paths.',
    incomplete: 'True if you may have further rights, from an authorizer that cannot list them.',
    evaluationError: 'What went wrong on the way, such as a missing role.',
  },
  ResourceRule: { _: 'One right to resources.', ...resourceRule },
  NonResourceRule: {
    _: 'One right to paths that are no resource.',
    verbs: 'HTTP methods in lower case. "*" is all.',
    nonResourceURLs,
  },
};

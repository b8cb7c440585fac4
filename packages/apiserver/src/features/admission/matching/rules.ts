// Which requests a webhook or a policy applies to.
import {
  type LabelSelector,
  type MatchResources,
  matchesSelector,
  type NamedRuleWithOperations,
  Namespaces,
  splitApiVersion,
} from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import type { ServerContext } from '../../../core/request/context.ts';
import type { AdmissionRequest } from '../../../core/request/interfaces.ts';
import { isOf } from '../chain/plugin.ts';
import { equivalentKinds } from './equivalence.ts';

/** Nothing may stand between an administrator and the objects that would remove it. */
export function configuresAdmission({ request }: AdmissionRequest): boolean {
  return request.attributes.group === 'admissionregistration.k8s.io';
}

/** The version of the request's kind that the criteria ask to see, or undefined if they do not match. */
export function matchRequest(
  context: ServerContext,
  criteria: MatchResources,
  admission: AdmissionRequest,
): Kind | undefined {
  const { resourceRules, excludeResourceRules = [], matchPolicy, objectSelector, namespaceSelector } = criteria;
  const kinds = matchPolicy === 'Exact' ? [admission.kind] : equivalentKinds(context.registry, admission.kind);
  const firstMatch = (rules: NamedRuleWithOperations[]) =>
    kinds.find((kind) => rules.some((rule) => ruleMatches(rule, kind, admission)));
  const kind = resourceRules ? firstMatch(resourceRules) : admission.kind;
  if (!kind || firstMatch(excludeResourceRules)) return undefined;
  return selectsObject(objectSelector, admission) && selectsNamespace(context, namespaceSelector, admission)
    ? kind
    : undefined;
}

const lists = (values: string[] = [], wanted: string) => values.includes('*') || values.includes(wanted);

function ruleMatches(rule: NamedRuleWithOperations, { resource }: Kind, admission: AdmissionRequest): boolean {
  const { group, version } = splitApiVersion(resource.apiVersion);
  const namesResource = (pattern: string) => {
    const [plural = '', subresource = ''] = pattern.split('/');
    return lists([plural], resource.plural) && lists([subresource], admission.subresource);
  };
  return (
    lists(rule.operations, admission.operation) &&
    lists(rule.apiGroups, group) &&
    lists(rule.apiVersions, version) &&
    lists([rule.scope ?? '*'], resource.namespaced ? 'Namespaced' : 'Cluster') &&
    (rule.resources ?? []).some(namesResource) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(admission.name))
  );
}

/** Either state of the object will do, so that taking a label off does not escape the check. */
function selectsObject(selector: LabelSelector = {}, { object, oldObject }: AdmissionRequest): boolean {
  if (!selector.matchExpressions?.length && Object.keys(selector.matchLabels ?? {}).length === 0) return true;
  return [object, oldObject].some((each) => each?.metadata && matchesSelector(selector, each.metadata.labels));
}

function selectsNamespace(
  { store }: ServerContext,
  selector: LabelSelector = {},
  admission: AdmissionRequest,
): boolean {
  if (isOf(admission, Namespaces)) {
    const namespace = admission.subresource ? admission.oldObject : (admission.object ?? admission.oldObject);
    return matchesSelector(selector, namespace?.metadata.labels);
  }
  if (!admission.kind.resource.namespaced) return true;
  return matchesSelector(selector, store.get(Namespaces, undefined, admission.namespace)?.object.metadata.labels);
}

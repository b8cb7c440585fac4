// Tells a policy's author about fields that the matched kinds do not have. It only warns: an expression may be
// meant for just one of several kinds.
import {
  CustomResourceDefinitions,
  type ExpressionWarning,
  getOwn,
  type JSONSchemaProps,
  splitApiVersion,
  type ValidatingAdmissionPolicySpec,
} from '@coracle/api';
import { schemaTable } from '@coracle/api/schema';
import { type Cel, checkpoint, loadCel, type Type } from '@coracle/cel';
import { type Job, TooCostly } from '../../../core/jobs/job.ts';
import { type Caller, runJob } from '../../../core/jobs/run.ts';
import type { ServerContext } from '../../../core/request/context.ts';
import { authorizerVariables, requestVariables } from '../matching/variables.ts';
import { DeclaredVariables } from './variables.ts';

const MAX_KINDS = 10;
const MAX_WARNINGS = 100;
/** Together they must fit into the policy's status. */
const MAX_WARNING_LENGTH = 8192;

/** A built-in kind has the name of its type in the schema table, and a custom one its schema. */
interface KnownKind {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly plural: string;
  readonly shape: string | JSONSchemaProps;
}

interface Subjects {
  readonly objects: readonly KnownKind[];
  readonly params: KnownKind | undefined;
}

export function typeChecker({ store }: ServerContext) {
  function knownKinds(): KnownKind[] {
    const builtIn = schemaTable.resources.map(({ name, type = '', ...resource }) => ({
      ...resource,
      plural: name,
      shape: type,
    }));
    const custom = store.list(CustomResourceDefinitions).flatMap(({ object: { spec } }) =>
      spec.versions.map(({ name, schema }) => ({
        ...spec.names,
        group: spec.group,
        version: name,
        shape: schema?.openAPIV3Schema ?? {},
      })),
    );
    return [...builtIn, ...custom];
  }

  return (spec: ValidatingAdmissionPolicySpec, caller: Caller): Promise<ExpressionWarning[]> =>
    runJob(typeChecking, spec, subjectsOf(spec, knownKinds()), caller).catch((error) => {
      if (!(error instanceof TooCostly)) throw error;
      return [{ fieldRef: 'spec.validations', warning: `checking the types ${error.message}, and was given up` }];
    });
}

/** As in Kubernetes, only kinds that a rule names without a wildcard. */
function subjectsOf({ matchConstraints, paramKind }: ValidatingAdmissionPolicySpec, kinds: KnownKind[]): Subjects {
  const rules = matchConstraints?.resourceRules ?? [];
  const named = new Set(rules.flatMap(({ resources = [] }) => resources));
  const isMatched = ({ group, version, plural }: KnownKind) =>
    named.has(plural) &&
    rules.some(
      (rule) =>
        rule.apiGroups?.includes(group) && rule.apiVersions?.includes(version) && rule.resources?.includes(plural),
    );
  const wanted = splitApiVersion(paramKind?.apiVersion ?? '');
  return {
    objects: kinds
      .filter(isMatched)
      .slice(0, MAX_KINDS)
      .sort((a, b) => (titleOf(a) < titleOf(b) ? -1 : 1)),
    params: kinds.find(
      ({ group, version, kind }) => kind === paramKind?.kind && group === wanted.group && version === wanted.version,
    ),
  };
}

const titleOf = ({ group, version, kind }: KnownKind) => `${group}/${version}, Kind=${kind}`;

export const typeChecking: Job<ValidatingAdmissionPolicySpec, Subjects, ExpressionWarning[]> = {
  name: 'typeChecking',
  async prepare(spec) {
    const cel = await loadCel();
    return ({ objects, params }) => {
      const checkers = objects.map((object) => checkerFor(cel, spec, object, params));
      const warnings: ExpressionWarning[] = [];
      for (const [index, validation] of (spec.validations ?? []).entries()) {
        for (const part of ['expression', 'messageExpression'] as const) {
          const text = validation[part];
          const warning =
            text &&
            checkers
              .flatMap((faultsIn) => faultsIn(text))
              .join('\n')
              .slice(0, MAX_WARNING_LENGTH);
          if (warning) warnings.push({ fieldRef: `spec.validations[${index}].${part}`, warning });
        }
        if (warnings.length >= MAX_WARNINGS) break;
      }
      return warnings;
    };
  },
};

/** Finds what is wrong with an expression if `object` is of this kind. */
function checkerFor(cel: Cel, spec: ValidatingAdmissionPolicySpec, kind: KnownKind, params: KnownKind | undefined) {
  const object = typeOfKind(cel, kind);
  const declared = new DeclaredVariables(cel);
  const variables = {
    ...requestVariables(cel),
    ...authorizerVariables(cel),
    ...{
      object,
      oldObject: object,
      params: params ? typeOfKind(cel, params) : cel.types.DYN,
      variables: declared.type,
    },
  };
  function typeOrFault(text: string): Type | string {
    checkpoint();
    try {
      return cel.analyze(text, variables, true).type;
    } catch (error) {
      if (!(error instanceof cel.CompileError)) throw error;
      return `${titleOf(kind)}: ${error.details}\n`;
    }
  }
  for (const { name, expression = '' } of spec.variables ?? []) {
    const type = typeOrFault(expression);
    declared.declare(name, typeof type === 'string' ? undefined : type);
  }
  return (text: string) => [typeOrFault(text)].filter((outcome) => typeof outcome === 'string');
}

function typeOfKind(cel: Cel, { kind, shape }: KnownKind): Type {
  if (typeof shape === 'string') return typeInTable(cel, shape, kind);
  return cel.typeOfSchema({ ...shape, 'x-kubernetes-embedded-resource': true }, kind);
}

function typeInTable(cel: Cel, typeName: string, path: string): Type {
  const { BOOL, DYN, INT, LIST, MAP, STRING, objectType } = cel.types;
  const fields = schemaTable.types[typeName]?.fields;
  if (!fields) return getOwn({ string: STRING, boolean: BOOL, int32: INT, int64: INT }, typeName) ?? DYN;
  return objectType(path, (word) => {
    const field = getOwn(fields, cel.unescapeName(word) ?? '');
    const element = field && typeInTable(cel, field.type, `${path}.${word}`);
    if (!element || !field.collection) return element;
    return field.collection === 'list' ? LIST.of(element) : MAP.of(STRING, element);
  });
}

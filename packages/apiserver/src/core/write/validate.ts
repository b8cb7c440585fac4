import { type FieldError, invalid, type KubeObject } from '@coracle/api';
import type { Kind, PartSubresource } from '@coracle/kinds';
import { validateMetadata } from '@coracle/kinds';
import { type Call, groupOf } from '../request/call.ts';
import { inStage } from '../request/stages.ts';

/** The subresource that the call writes, if that is a part of the object with rules of its own, such as `status`. */
export function partOf({ kind, subresource }: Call): PartSubresource<KubeObject> | undefined {
  const found = subresource ? kind.subresources?.[subresource] : undefined;
  return found?.type === 'part' ? found : undefined;
}

/** Refuses an object with all of its faults at once. One that is merely unwise draws warnings. */
export async function validate(call: Call, object: KubeObject, old: KubeObject | undefined): Promise<void> {
  const { kind, request } = call;
  const part = partOf(call);
  const faults = await (part && old ? part.validate?.(object, old, call) : kind.validate?.(object, old, call));
  refuseInvalid(kind, object, [...validateMetadata(kind, object, old), ...(faults ?? [])]);
  const warnings = part ? [] : await inStage('validation', call, () => kind.warnings?.(object, old) ?? []);
  for (const warning of warnings) request?.warn(warning);
}

export function refuseInvalid(kind: Kind, { metadata }: KubeObject, faults: FieldError[]): void {
  if (faults.length > 0) throw invalid({ group: groupOf(kind), kind: kind.resource.kind }, metadata.name ?? '', faults);
}

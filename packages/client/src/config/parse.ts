import { isPlainObject } from '@coracle/api';

/** The components' kubeconfigs are JSON, which spares them loading a YAML parser. No error quotes the text. */
export async function parseMapping(text: string): Promise<Record<string, unknown>> {
  let content: unknown;
  try {
    content = JSON.parse(text);
  } catch {
    const { readYaml } = await import('@coracle/api/yaml');
    const [document] = readYaml(text);
    content = document?.value;
  }
  content ??= {};
  if (!isPlainObject(content)) throw new Error('it is not a mapping');
  return content;
}

/** What a field must be. A list or a map has the type of its members, and `*` stands for any key. */
export type Form = 'string' | 'boolean' | 'anything' | readonly [Form] | { readonly [field: string]: Form };

export type Read<F> = F extends 'string'
  ? string
  : F extends 'boolean'
    ? boolean
    : F extends 'anything'
      ? unknown
      : F extends readonly [infer Item]
        ? Read<Item>[]
        : F extends { '*': infer Member }
          ? Record<string, Read<Member>>
          : { [Field in keyof F]?: Read<F[Field]> };

/** As in client-go, a null is an absent field, and one that is unknown is passed over. */
export function readAs<const F extends Form>(form: F, value: unknown, path: string): Read<F> {
  // The compiler cannot follow the recursion.
  return checked(form, value, path) as Read<F>;
}

function checked(form: Form, value: unknown, path: string): unknown {
  if (form === 'anything' || typeof value === form) return value;
  if (form === 'string') throw new Error(`${path} must be a string; put it in quotes`);
  if (form === 'boolean') throw new Error(`${path} must be true or false`);
  if (Array.isArray(form)) {
    if (!Array.isArray(value)) throw new Error(`${path} must be a list`);
    return value.map((item, index) => checked(form[0], item, `${path}[${index}]`));
  }
  if (!isPlainObject(value)) throw new Error(`${path} must be a mapping`);
  const forms = new Map<string, Form>(Object.entries(form));
  const fields = Object.entries(value).flatMap(([name, field]) => {
    const fieldForm = forms.get(name) ?? forms.get('*');
    return fieldForm && field !== null ? [[name, checked(fieldForm, field, `${path}.${name}`)]] : [];
  });
  return Object.fromEntries(fields);
}

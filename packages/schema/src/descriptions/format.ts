/** A sentence or two for each field of a type, by the field's name. The key `_` describes the type itself. */
export interface TypeDescriptions {
  readonly _: string;
  readonly [field: string]: string;
}

/** For the types of one API group and version, by their short names. */
export type Descriptions = Readonly<Record<string, TypeDescriptions>>;

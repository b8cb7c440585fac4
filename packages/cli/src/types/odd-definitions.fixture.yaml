apiVersion: v1
kind: Namespace
metadata: { name: passed-over }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: k8spolicies.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: K8sPolicy, plural: k8spolicies }
  versions:
    - { name: v1alpha1, served: false, storage: false }
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: "Ends early */ export const injected = 1; /* or not\rexport interface Name {}\n@ts-expect-error"
          required: [spec]
          properties:
            metadata: { type: object, properties: { name: { type: string, maxLength: 9 } } }
            spec:
              type: object
              title: Pod
              required: [port, undeclared]
              oneOf: [{ required: [free] }, { required: [template] }]
              properties:
                port: { x-kubernetes-int-or-string: true, anyOf: [{ type: integer }, { type: string }] }
                free: { x-kubernetes-preserve-unknown-fields: true }
                open: { type: object, x-kubernetes-preserve-unknown-fields: true, properties: { a: { type: string } } }
                empty: { type: object }
                template:
                  { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
                note: { type: string, nullable: true, tsType: number }
                modes: { type: array, minItems: 1, items: { type: string, nullable: true, enum: [a, 'b"', null] } }
                levels: { type: array, items: { type: integer, enum: [0, -1] } }
                path: { type: string, default: "*/" }
                enabled: { type: boolean, default: false }
                bytes: { type: integer, format: int64 }
                sizes: { type: object, additionalProperties: { type: array, items: { type: integer } } }
                link: { type: object, default: { $ref: /etc/passwd }, properties: { $ref: { type: string } } }
                odd:
                  type: object
                  required:
                    [
                      "a-b.c/d",
                      "",
                      "1",
                      'say "*/"',
                      __proto__,
                      constructor,
                      "[k: string]",
                      id,
                      $id,
                      type,
                      enum,
                      properties,
                      description,
                      tsType,
                      nullable,
                      größe,
                    ]
                  properties:
                    a-b.c/d: &flag { type: boolean }
                    "": *flag
                    "1": *flag
                    say "*/": *flag
                    __proto__: *flag
                    constructor: *flag
                    "[k: string]": *flag
                    id: *flag
                    $id: *flag
                    type: *flag
                    enum: *flag
                    properties: *flag
                    description: *flag
                    tsType: *flag
                    nullable: *flag
                    größe: *flag
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: resources.a.io }
spec:
  group: a.io
  scope: Cluster
  names: { kind: Resource, plural: resources }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: resources.b.io }
spec:
  group: b.io
  scope: Cluster
  names: { kind: Resource, plural: resources }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }]

# Widgets have two versions and both subresources, and each way in which a list or a map can merge.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.differences.test }
spec:
  group: differences.test
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: &subresources
        status: {}
        scale:
          {
            specReplicasPath: .spec.replicas,
            statusReplicasPath: .status.replicas,
            labelSelectorPath: .status.selector,
          }
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            metadata: { type: object }
            spec:
              type: object
              properties:
                replicas: { type: integer, default: 1 }
                color: { type: string, enum: [red, green], default: red }
                word: { type: string, maxLength: 4, pattern: "^[a-z]+$" }
                note: { type: string, nullable: true }
                ratio: { type: number, minimum: 0, maximum: 2 }
                port: { x-kubernetes-int-or-string: true }
                tags: { type: array, x-kubernetes-list-type: set, items: { type: string } }
                arguments: { type: array, maxItems: 3, items: { type: string } }
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, side]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: { type: string }
                      side: { type: string, enum: [left, right], default: left }
                      size: { type: integer, minimum: 0 }
                      marks: { type: array, x-kubernetes-list-type: set, items: { type: integer } }
                settings: { type: object, additionalProperties: { type: string } }
                selector: { type: object, x-kubernetes-map-type: atomic, additionalProperties: { type: string } }
                rooms:
                  type: object
                  additionalProperties:
                    type: object
                    properties: { size: { type: integer, default: 2 }, isOpen: { type: boolean } }
                limits:
                  type: object
                  properties: { low: { type: integer }, high: { type: integer } }
                extra: { type: object, nullable: true, properties: { text: { type: string } } }
                free: { type: object, x-kubernetes-preserve-unknown-fields: true }
            status:
              type: object
              properties:
                replicas: { type: integer }
                selector: { type: string }
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties: { type: { type: string }, status: { type: string, enum: ["True", "False"] } }
    - { name: v2, served: true, storage: false, subresources: *subresources, schema: *schema }
---
# Gadgets have no subresources, belong to no namespace, and keep what their schema does not know.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: gadgets.differences.test }
spec:
  group: differences.test
  scope: Cluster
  names: { kind: Gadget, plural: gadgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            metadata: { type: object }
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [size]
              properties:
                size: { type: integer, minimum: 1 }
                anything: { x-kubernetes-preserve-unknown-fields: true }
                retry:
                  type: object
                  default: {}
                  properties:
                    { times: { type: integer, default: 3 }, pause: { type: string, nullable: true, default: a } }
                steps:
                  type: array
                  minItems: 1
                  items:
                    {
                      type: object,
                      properties: { name: { type: string, minLength: 1 }, weight: { type: integer, default: 1 } },
                    }
            status: { type: object, properties: { phase: { type: string, default: New } } }

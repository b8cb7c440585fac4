apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Website, plural: websites }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Ready, type: integer, jsonPath: .status.readyReplicas }
        - { name: URL, type: string, jsonPath: .status.url }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [html]
              properties:
                html: { type: string, description: The page to serve. }
                replicas: { type: integer, minimum: 0, default: 1, description: How many pods serve it. }
            status:
              type: object
              properties:
                readyReplicas: { type: integer }
                url: { type: string }

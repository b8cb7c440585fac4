# Allows only images from the registries that the ConfigMap lists. A policy needs no server.
# It applies in namespaces labelled trusted-registries=enabled.
apiVersion: v1
kind: ConfigMap
metadata:
  name: trusted-registries
  namespace: kube-system
data:
  registries: registry.example.com,images.example.org
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: trusted-registries
spec:
  paramKind:
    apiVersion: v1
    kind: ConfigMap
  matchConstraints:
    resourceRules:
      - operations: [CREATE, UPDATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/ephemeralcontainers]
  variables:
    - name: containers
      expression: >-
        object.spec.containers + object.spec.?initContainers.orValue([]) + object.spec.?ephemeralContainers.orValue([])
    - name: untrusted
      # The slash keeps out registry.example.com.attacker.test.
      expression: >-
        variables.containers.map(container, container.image).filter(image,
          !params.data.registries.split(',').exists(registry, image.startsWith(registry + '/')))
  validations:
    - expression: size(variables.untrusted) == 0
      messageExpression: "'Not from a trusted registry: ' + variables.untrusted.join(', ')"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: trusted-registries
spec:
  policyName: trusted-registries
  validationActions: [Deny]
  paramRef:
    name: trusted-registries
    namespace: kube-system
    parameterNotFoundAction: Deny
  matchResources:
    namespaceSelector:
      matchLabels:
        trusted-registries: enabled

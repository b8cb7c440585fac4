# Refuses a pod that has no team label.
# It applies in namespaces labelled require-team-label=enabled, and needs server.js and its certificate in caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: require-team-label
webhooks:
  - name: require-team-label.example.com
    clientConfig:
      url: https://127.0.0.1:8443/require-team-label
      caBundle: CA_BUNDLE
    namespaceSelector:
      matchLabels:
        require-team-label: enabled
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
    admissionReviewVersions: [v1]
    sideEffects: None

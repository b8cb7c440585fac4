# Gives a pod that has no team label the label team: dev.
# It applies in namespaces labelled add-team-label=enabled, and needs server.js and its certificate in caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: add-team-label
webhooks:
  - name: add-team-label.example.com
    clientConfig:
      url: https://127.0.0.1:8443/add-team-label
      caBundle: CA_BUNDLE
    namespaceSelector:
      matchLabels:
        add-team-label: enabled
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
    admissionReviewVersions: [v1]
    sideEffects: None

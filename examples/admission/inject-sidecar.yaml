# Adds a sidecar container to every pod.
# It applies in namespaces labelled inject-sidecar=enabled, and needs server.js and its certificate in caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: inject-sidecar
webhooks:
  - name: inject-sidecar.example.com
    clientConfig:
      url: https://127.0.0.1:8443/inject-sidecar
      caBundle: CA_BUNDLE
    namespaceSelector:
      matchLabels:
        inject-sidecar: enabled
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
    admissionReviewVersions: [v1]
    sideEffects: None

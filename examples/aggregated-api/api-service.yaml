# Sends greetings.example.com/v1 to server.js, running on the API server's own machine.
apiVersion: v1
kind: Service
metadata:
  name: greetings
  namespace: default
spec:
  type: ExternalName
  externalName: localhost
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.greetings.example.com
spec:
  group: greetings.example.com
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 10
  service:
    namespace: default
    name: greetings
    port: 8443
  # The base64 of the authority that signed the server's certificate for greetings.default.svc.
  caBundle: CA_BUNDLE

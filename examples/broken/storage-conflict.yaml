# The second object claims to be based on a version that is long gone, as an old `kubectl get -o yaml` does.
apiVersion: v1
kind: ConfigMap
metadata:
  name: stale
data: { colour: green }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stale
  resourceVersion: "1"
data: { colour: blue }

# Nothing removes this finalizer. Apply it, then: kubectl delete configmap/undead --wait=false
apiVersion: v1
kind: ConfigMap
metadata:
  name: undead
  finalizers: [example.com/backup]

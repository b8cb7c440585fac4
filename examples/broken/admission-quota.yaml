# The Deployment is accepted, but a quota refuses its ReplicaSet's pods. The quota counts only this priority class.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: rationed
value: 0
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-rationed-pods
spec:
  hard: { pods: "0" }
  scopeSelector:
    matchExpressions:
      - { scopeName: PriorityClass, operator: In, values: [rationed] }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: over-quota
spec:
  replicas: 2
  selector:
    matchLabels: { app: over-quota }
  template:
    metadata:
      labels: { app: over-quota }
    spec:
      terminationGracePeriodSeconds: 1
      priorityClassName: rationed
      containers:
        - name: main
          image: localhost/coracle/hello:1
          resources:
            limits: { memory: 32Mi }

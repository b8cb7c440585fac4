# The ConfigMap spells the key another way.
apiVersion: v1
kind: ConfigMap
metadata:
  name: no-key
data: { color: green }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: no-key
spec:
  replicas: 2
  selector:
    matchLabels: { app: no-key }
  template:
    metadata:
      labels: { app: no-key }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost/coracle/hello:1
          env:
            - name: COLOUR
              valueFrom:
                configMapKeyRef: { name: no-key, key: colour }
          resources:
            limits: { memory: 32Mi }

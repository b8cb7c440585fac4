# The claim names a storage class that does not exist.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: no-volume
spec:
  storageClassName: fast
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: no-volume
spec:
  replicas: 2
  selector:
    matchLabels: { app: no-volume }
  template:
    metadata:
      labels: { app: no-volume }
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: no-volume }
      containers:
        - name: main
          image: localhost/coracle/hello:1
          resources:
            limits: { memory: 32Mi }

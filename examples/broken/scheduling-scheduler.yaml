# No scheduler has this name.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unclaimed
spec:
  replicas: 2
  selector:
    matchLabels: { app: unclaimed }
  template:
    metadata:
      labels: { app: unclaimed }
    spec:
      terminationGracePeriodSeconds: 1
      schedulerName: batch-scheduler
      containers:
        - name: main
          image: localhost/coracle/hello:1
          resources:
            limits: { memory: 32Mi }

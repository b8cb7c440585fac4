# A paused Deployment makes no pods.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: paused
spec:
  paused: true
  replicas: 2
  selector:
    matchLabels: { app: paused }
  template:
    metadata:
      labels: { app: paused }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost/coracle/hello:1
          resources:
            limits: { memory: 32Mi }

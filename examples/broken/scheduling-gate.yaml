# Nothing lifts this scheduling gate.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gated
spec:
  replicas: 2
  selector:
    matchLabels: { app: gated }
  template:
    metadata:
      labels: { app: gated }
    spec:
      terminationGracePeriodSeconds: 1
      schedulingGates:
        - name: example.com/approval
      containers:
        - name: main
          image: localhost/coracle/hello:1
          resources:
            limits: { memory: 32Mi }

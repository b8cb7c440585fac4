# No node has this much CPU.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: too-big
spec:
  replicas: 2
  selector:
    matchLabels: { app: too-big }
  template:
    metadata:
      labels: { app: too-big }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost/coracle/hello:1
          resources:
            requests: { cpu: "4000" }
            limits: { memory: 32Mi }

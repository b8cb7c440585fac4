# The program outgrows its memory limit.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hungry
spec:
  replicas: 1
  selector:
    matchLabels: { app: hungry }
  template:
    metadata:
      labels: { app: hungry }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost/coracle/hello:1
          command: [dd, if=/dev/zero, of=/dev/null, bs=64M, count=4]
          readinessProbe:
            tcpSocket: { port: 8080 }
          resources:
            limits: { memory: 16Mi }

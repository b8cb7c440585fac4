# The program says what it lacks and exits.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crash
spec:
  replicas: 2
  selector:
    matchLabels: { app: crash }
  template:
    metadata:
      labels: { app: crash }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost/coracle/hello:1
          command: [sh, -c, "echo starting; echo 'fatal: DATABASE_URL is not set'; exit 3"]
          readinessProbe:
            tcpSocket: { port: 8080 }
          resources:
            limits: { memory: 32Mi }

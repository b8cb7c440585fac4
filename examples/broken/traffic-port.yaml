# The Service sends to port 80, and the container has 8080.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wrong-port
spec:
  replicas: 1
  selector:
    matchLabels: { app: wrong-port }
  template:
    metadata:
      labels: { app: wrong-port }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost/coracle/hello:1
          ports:
            - containerPort: 8080
          resources:
            limits: { memory: 32Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: wrong-port
spec:
  selector: { app: wrong-port }
  ports:
    - { port: 80, targetPort: 80 }

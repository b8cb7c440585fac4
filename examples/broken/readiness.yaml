# The probe asks for a page that is not there.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unready
spec:
  replicas: 2
  selector:
    matchLabels: { app: unready }
  template:
    metadata:
      labels: { app: unready }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost/coracle/hello:1
          readinessProbe:
            httpGet: { path: /healthz, port: 8080 }
            periodSeconds: 1
          resources:
            limits: { memory: 32Mi }

# The Service's selector is a letter short.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  replicas: 1
  selector:
    matchLabels: { app: storefront }
  template:
    metadata:
      labels: { app: storefront }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost/coracle/hello:1
          resources:
            limits: { memory: 32Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
spec:
  selector: { app: storefrnt }
  ports:
    - { port: 80, targetPort: 8080 }

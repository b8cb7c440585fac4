# No registry answers for this image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: no-image
spec:
  replicas: 2
  selector:
    matchLabels: { app: no-image }
  template:
    metadata:
      labels: { app: no-image }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: localhost:1/shop/web:2
          resources:
            limits: { memory: 32Mi }

apiVersion: example.com/v1
kind: Website
metadata:
  name: greeting
spec:
  html: <h1>Hello from an operator</h1>
  replicas: 2

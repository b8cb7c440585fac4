# A pod that may run only on a node with the label disk=ssd.
apiVersion: v1
kind: Pod
metadata:
  name: picky
spec:
  nodeSelector:
    disk: ssd
  containers:
    - name: hello
      image: localhost/coracle/hello:1
      resources:
        limits:
          memory: 32Mi

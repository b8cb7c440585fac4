# The port is out of range, so no pod is ever stored. `coracle why pod/bad-port` explains it all the same.
apiVersion: v1
kind: Pod
metadata:
  name: bad-port
spec:
  containers:
    - name: main
      image: localhost/coracle/hello:1
      ports:
        - containerPort: 80800

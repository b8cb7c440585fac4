apiVersion: differences.test/v1
kind: Widget
metadata: { name: full, labels: { app: web } }
spec:
  replicas: 2
  word: abc
  note: null
  tags: [a, b]
  arguments: [a]
  parts: [{ name: a, size: 1, marks: [1] }, { name: b, side: right }]
  settings: { a: b }
  selector: { a: b }
  rooms: { a: { isOpen: true } }
  limits: { low: 1 }
  free: { a: { b: c } }
status: { replicas: 1 }
---
apiVersion: differences.test/v1
kind: Widget
metadata: { name: bare }
---
apiVersion: differences.test/v1
kind: Gadget
metadata: { name: full }
spec: { size: 1, other: { a: b }, anything: [1], steps: [{ name: a }] }
status: {}

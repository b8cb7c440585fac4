# Sequences that once showed a difference, as `npm run differences` prints them. Upstream supplies the right answers.
---
rule: A namespace that is not to orphan its dependents deletes them first
subject: Namespace/sample
steps:
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat", "force": "true" },
      "base": "sample",
      "edits": [],
    }
  - { "verb": "delete", "apiVersion": "v1", "query": {}, "body": { "orphanDependents": false } }
---
rule: An apply that leaves out an empty time takes the atomic list
subject: Job/work
steps:
  - { "verb": "create", "apiVersion": "batch/v1", "query": { "fieldManager": "cat" }, "base": "sample", "edits": [] }
  - {
      "verb": "apply",
      "apiVersion": "batch/v1",
      "query": { "fieldManager": "cat", "force": "true" },
      "subresource": "status",
      "base": "name",
      "body":
        {
          "metadata": { "labels": { "batch.kubernetes.io/job-name": null } },
          "status":
            { "conditions": [{ "type": "Ready", "status": "Unknown", "lastProbeTime": "2021-01-01T00:00:00Z" }] },
        },
    }
  - {
      "verb": "apply",
      "apiVersion": "batch/v1",
      "query": { "fieldManager": "ann", "force": "true", "fieldValidation": "Ignore" },
      "subresource": "status",
      "base": "name",
      "body":
        {
          "metadata": { "labels": { "batch.kubernetes.io/controller-uid": "a", "job-name": "main" } },
          "status":
            { "conditions": [{ "lastProbeTime": "2021-01-01T00:00:00Z", "status": "Unknown", "type": "Ready" }] },
        },
    }
---
rule: An apply that leaves out an empty time conflicts over the atomic list
subject: Job/work
steps:
  - { "verb": "apply", "apiVersion": "batch/v1", "query": { "fieldManager": "ann" }, "base": "sample", "edits": [] }
  - {
      "verb": "merge",
      "apiVersion": "batch/v1",
      "query": { "fieldManager": "cat", "fieldValidation": "Strict" },
      "subresource": "status",
      "body":
        {
          "status":
            {
              "conditions":
                [{ "type": "FailureTarget", "status": "with.dot", "lastTransitionTime": "2020-01-01T00:00:00Z" }],
            },
        },
    }
  - {
      "verb": "apply",
      "apiVersion": "batch/v1",
      "query": { "fieldManager": "cat", "dryRun": "All" },
      "subresource": "status",
      "base": "name",
      "body":
        {
          "spec":
            {
              "template":
                {
                  "spec":
                    { "containers": [{ "name": "../B_d !", "terminationMessagePolicy": "FallbackToLogsOnError" }] },
                },
            },
          "status":
            {
              "conditions":
                [{ "lastTransitionTime": "2020-01-01T00:00:00Z", "status": "with.dot", "type": "FailureTarget" }],
            },
        },
    }
---
rule: A bound claim may change its requests, even to none
subject: PersistentVolumeClaim/data
steps:
  - { "verb": "create", "apiVersion": "v1", "query": { "fieldManager": "cat" }, "base": "sample", "edits": [] }
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat", "force": "true" },
      "subresource": "status",
      "base": "name",
      "body": { "metadata": { "labels": { "b": "c" } }, "status": { "phase": "Bound" } },
    }
  - {
      "verb": "update",
      "apiVersion": "v1",
      "query": { "fieldManager": "bob" },
      "base": "sample",
      "edits": [{ "path": ["spec", "resources", "requests", "storage"] }],
    }
---
rule: An unset pointer that Go prints has an owner
subject: PersistentVolumeClaim/data
steps:
  - { "verb": "create", "apiVersion": "v1", "query": { "fieldManager": "bob" }, "base": "sample", "edits": [] }
  - {
      "verb": "json",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat" },
      "body": [{ "op": "add", "path": "/spec/dataSourceRef", "value": { "kind": "", "name": "b", "namespace": "c" } }],
    }
---
rule: A lifecycle goes with the disabled field that was all it held
subject: ReplicaSet/set
steps:
  - { "verb": "apply", "apiVersion": "apps/v1", "query": { "fieldManager": "ann" }, "base": "sample", "edits": [] }
  - {
      "verb": "apply",
      "apiVersion": "apps/v1",
      "query": { "fieldManager": "bob", "force": "true" },
      "base": "name",
      "body":
        {
          "metadata":
            {
              "ownerReferences":
                [{ "apiVersion": "v1", "kind": "ConfigMap", "name": "b", "uid": "uid-of-b", "controller": true }],
            },
          "spec":
            {
              "template":
                {
                  "spec":
                    {
                      "containers": [{ "name": "main", "lifecycle": { "stopSignal": "" } }],
                      "setHostnameAsFQDN": true,
                    },
                },
            },
        },
    }
---
rule: An apply has its types checked in the part that it cannot change
subject: Widget/full
steps:
  - {
      "verb": "create",
      "apiVersion": "differences.test/v1",
      "query": { "fieldManager": "bob" },
      "base": "sample",
      "edits": [],
    }
  - {
      "verb": "apply",
      "apiVersion": "differences.test/v1",
      "query": { "fieldManager": "cat" },
      "subresource": "status",
      "base": "name",
      "body": { "spec": { "selector": { "../B_d !": "b" }, "free": ["a"] } },
    }
---
rule: An empty topology term is a duplicate
subject: StorageClass/fast
steps:
  - {
      "verb": "apply",
      "apiVersion": "storage.k8s.io/v1",
      "query": { "fieldManager": "ann", "force": "true" },
      "base": "sample",
      "edits":
        [
          { "path": ["allowedTopologies"], "value": [{ "matchLabelExpressions": [{ "key": "c", "values": ["b"] }] }] },
          { "path": ["allowedTopologies", 1], "value": { "matchLabelExpressions": [{ "key": "c", "values": ["c"] }] } },
        ],
    }
  - {
      "verb": "json",
      "apiVersion": "storage.k8s.io/v1",
      "query": { "fieldManager": "bob" },
      "body":
        [
          { "op": "remove", "path": "/allowedTopologies/0/matchLabelExpressions/0/values/0" },
          { "op": "remove", "path": "/allowedTopologies/1/matchLabelExpressions" },
        ],
    }
---
rule: An ephemeral container's restart policy is a disabled field
subject: Job/work
steps:
  - {
      "verb": "apply",
      "apiVersion": "batch/v1",
      "query": { "fieldManager": "bob", "force": "true" },
      "base": "name",
      "body":
        {
          "spec":
            {
              "template":
                { "spec": { "ephemeralContainers": [{ "name": "b", "stdin": true, "restartPolicy": "main" }] } },
            },
        },
    }

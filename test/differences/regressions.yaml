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
---
rule: A Service's family must be that of the address it has
subject: Service/outside
steps:
  - { "verb": "create", "apiVersion": "v1", "query": { "fieldManager": "ann" }, "base": "sample", "edits": [] }
  - {
      "verb": "strategic",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat" },
      "body": { "spec": { "ipFamilies": ["IPv6"] } },
    }
---
rule: A template is warned of old labels, annotations, sources and spellings
subject: Deployment/web
steps:
  - verb: create
    base: sample
    edits:
      - path: [spec, template, metadata, annotations]
        value:
          scheduler.alpha.kubernetes.io/critical-pod: ""
          security.alpha.kubernetes.io/sysctls: a=b
          seccomp.security.alpha.kubernetes.io/pod: docker/default
          container.seccomp.security.alpha.kubernetes.io/main: unconfined
          container.apparmor.security.beta.kubernetes.io/main: localhost/strict
      - path: [spec, template, spec]
        value:
          containers:
            [
              {
                name: main,
                image: nginx,
                ports: [{ name: web, containerPort: 80, hostIP: 192.0.2.1 }],
                envFrom: [{ secretRef: { name: ab- } }],
              },
            ]
          nodeSelector: { beta.kubernetes.io/instance-type: a, node-role.kubernetes.io/master: "" }
          topologySpreadConstraints:
            [{ maxSkew: 1, topologyKey: failure-domain.beta.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway }]
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                { nodeSelectorTerms: [{ matchExpressions: [{ key: beta.kubernetes.io/os, operator: Exists }] }] }
              preferredDuringSchedulingIgnoredDuringExecution:
                [
                  {
                    weight: 1,
                    preference:
                      { matchExpressions: [{ key: beta.kubernetes.io/arch, operator: In, values: [a, "b c"] }] },
                  },
                ]
          dnsConfig: { nameservers: ["2001:DB8::1"] }
          hostAliases: [{ ip: "::ffff:192.0.2.1", hostnames: [a] }]
          volumes:
            - { name: a, gitRepo: { repository: a } }
            - { name: b, storageos: { volumeName: a } }
---
rule: Files of one volume that would overwrite each other are warned of
subject: Deployment/web
steps:
  - verb: create
    base: sample
    edits:
      - path: [spec, template, spec, volumes]
        value:
          - {
              name: a,
              configMap: { name: a, items: [{ key: a, path: a/b }, { key: b, path: a-b }, { key: c, path: a/ }] },
            }
          - { name: b, secret: { secretName: a, items: [{ key: a, path: a }, { key: b, path: a }] } }
          - {
              name: c,
              projected:
                {
                  sources:
                    [{ serviceAccountToken: { path: a } }, { secret: { name: a, items: [{ key: a, path: a/b }] } }],
                },
            }
          - {
              name: d,
              ephemeral:
                {
                  volumeClaimTemplate:
                    { spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 100m } } } },
                },
            }
---
rule: A template's annotations are checked as a pod's are
subject: Deployment/web
steps:
  - verb: create
    base: sample
    edits:
      - path: [spec, template, metadata, annotations]
        value:
          controller.kubernetes.io/pod-deletion-cost: high
          seccomp.security.alpha.kubernetes.io/pod: localhost/../a
          container.seccomp.security.alpha.kubernetes.io/main: strict
          container.apparmor.security.beta.kubernetes.io/main: unconfined
          container.apparmor.security.beta.kubernetes.io/other: strict
      - path: [spec, template, spec, securityContext]
        value:
          {
            seccompProfile: { type: Localhost, localhostProfile: a },
            appArmorProfile: { type: Localhost, localhostProfile: " a" },
          }
---
rule: A new pod's AppArmor annotation is copied to its field, and then is fixed
subject: Pod/full
steps:
  - {
      verb: create,
      base: sample,
      edits:
        [
          {
            path: [metadata, annotations],
            value: { container.apparmor.security.beta.kubernetes.io/main: localhost/strict },
          },
        ],
    }
  - {
      verb: merge,
      body:
        {
          metadata:
            {
              annotations:
                {
                  container.apparmor.security.beta.kubernetes.io/main: null,
                  container.apparmor.security.beta.kubernetes.io/sidecar: unconfined,
                },
            },
        },
    }
---
rule: A pod may not set the node's IPC sysctls, or mount the claim of its ephemeral volume
subject: Pod/full
steps:
  - verb: create
    base: sample
    edits:
      - { path: [spec, hostIPC], value: true }
      - {
          path: [spec, securityContext, sysctls],
          value:
            [
              { name: kernel.shmmax, value: "1" },
              { name: fs/mqueue/msg_max, value: "1" },
              { name: kernel.shmx, value: "1" },
            ],
        }
      - {
          path: [spec, volumes, 1],
          value:
            {
              name: own,
              ephemeral:
                {
                  volumeClaimTemplate:
                    { spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } },
                },
            },
        }
      - { path: [spec, volumes, 4, persistentVolumeClaim, claimName], value: full-own }
      - {
          path: [spec, ephemeralContainers],
          value: [{ name: debug, image: " a", securityContext: { procMount: Unmasked } }],
        }
      - { path: [spec, dnsConfig], value: { searches: ["a b"] } }
---
rule: Huge pages, claims, divisors and Windows accounts are checked in full
subject: Deployment/web
steps:
  - verb: create
    base: sample
    edits:
      - path: [spec, template, spec]
        value:
          resources: { limits: { cpu: "1", hugepages-2Mi: 2Mi } }
          resourceClaims: [{ name: gpu, resourceClaimName: gpu }]
          initContainers:
            - { name: first, image: a, securityContext: { windowsOptions: { runAsUserName: 'a:b\user' } } }
            - {
                name: second,
                image: a,
                securityContext: { windowsOptions: { runAsUserName: 'NT AUTHORITY\NETWORK SERVICE' } },
                ports: [{ containerPort: 1, hostPort: 1 }, { containerPort: 2, hostPort: 1 }],
              }
          containers:
            - name: main
              image: a
              securityContext: { windowsOptions: { runAsUserName: 'a\b\c' } }
              env: [{ name: a, valueFrom: { resourceFieldRef: { resource: limits.ephemeral-storage, divisor: "3" } } }]
              resources:
                {
                  limits: { cpu: "1", hugepages-2Mi: 3Mi, hugepages-odd: "1" },
                  claims: [{ name: gpu, request: a }, { name: gpu }],
                }
---
rule: An empty term of a gated pod cannot be widened
subject: Pod/full
steps:
  - verb: create
    base: sample
    edits:
      - { path: [spec, schedulingGates], value: [{ name: a }] }
      - {
          path: [spec, affinity, nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution, nodeSelectorTerms],
          value: [{}],
        }
  - {
      verb: merge,
      body:
        {
          spec:
            {
              affinity:
                {
                  nodeAffinity:
                    {
                      requiredDuringSchedulingIgnoredDuringExecution:
                        { nodeSelectorTerms: [{ matchExpressions: [{ key: a, operator: Exists }] }] },
                    },
                },
            },
        },
    }
---
rule: A class that a claim's annotation names can only move to the field
subject: PersistentVolumeClaim/data
steps:
  - {
      verb: create,
      base: sample,
      edits:
        [
          { path: [spec, storageClassName] },
          { path: [metadata, annotations], value: { volume.beta.kubernetes.io/storage-class: a } },
        ],
    }
  - { verb: merge, body: { metadata: { annotations: { volume.beta.kubernetes.io/storage-class: b } } } }
  - { verb: merge, body: { spec: { storageClassName: b } } }
  - { verb: merge, body: { metadata: { annotations: null }, spec: { storageClassName: a } } }
---
rule: A volume may not recycle the root, and is warned of old labels
subject: PersistentVolume/disk
steps:
  - {
      verb: create,
      base: sample,
      edits:
        [
          { path: [spec, local] },
          { path: [spec, hostPath], value: { path: // } },
          { path: [spec, persistentVolumeReclaimPolicy], value: Recycle },
        ],
    }
  - verb: create
    base: sample
    edits:
      - { path: [metadata, annotations], value: { volume.beta.kubernetes.io/storage-class: a } }
      - {
          path: [spec, nodeAffinity, required, nodeSelectorTerms, 0, matchExpressions, 0, key],
          value: beta.kubernetes.io/os,
        }
---
rule: A class is warned of old labels
subject: StorageClass/fast
steps:
  - {
      verb: create,
      base: sample,
      edits:
        [
          {
            path: [allowedTopologies],
            value: [{ matchLabelExpressions: [{ key: failure-domain.beta.kubernetes.io/zone, values: [a] }] }],
          },
        ],
    }
---
rule: An SSH key may not be empty
subject: Secret/secret
steps:
  - {
      verb: create,
      base: sample,
      edits: [{ path: [type], value: kubernetes.io/ssh-auth }, { path: [data, ssh-privatekey], value: "" }],
    }
---
rule: A Service's annotations and addresses are checked, and odd spellings are warned of
subject: Service/outside
steps:
  - { verb: create, base: sample, edits: [{ path: [spec, ipFamilies], value: [IPv6] }] }
  - {
      verb: create,
      base: sample,
      edits: [{ path: [spec, ipFamilies] }, { path: [spec, clusterIP], value: "2001:db8::1" }],
    }
  - { verb: create, base: sample, edits: [{ path: [spec, clusterIP], value: "2001:db8::1" }] }
  - verb: create
    base: sample
    edits:
      - {
          path: [metadata, annotations],
          value:
            {
              service.kubernetes.io/topology-mode: a,
              service.kubernetes.io/topology-aware-hints: b,
              service.beta.kubernetes.io/load-balancer-source-ranges: "192.0.2.0/24, a",
            },
        }
      - { path: [spec, externalIPs], value: [0.0.0.0, 224.0.0.1] }
  - verb: create
    base: sample
    edits:
      - { path: [metadata, annotations], value: { service.kubernetes.io/topology-aware-hints: auto } }
      - { path: [spec, externalIPs], value: ["2001:db8:0::1"] }
      - { path: [spec, loadBalancerSourceRanges], value: [192.0.2.1/24, "2001:DB8::/64"] }
---
rule: A node's range with bits beyond its prefix is warned of
subject: Node/sample
steps:
  - { verb: create, base: sample, edits: [{ path: [spec, podCIDR], value: 192.0.2.1/24 }] }
---
rule: An odd spelling in Endpoints is warned of
subject: Endpoints/manual
steps:
  - { verb: create, base: sample, edits: [{ path: [subsets, 0, addresses, 0, ip], value: "2001:DB8::1" }] }
---
rule: An EndpointSlice takes only one spelling of an IPv6 address
subject: EndpointSlice/manual
steps:
  - {
      verb: create,
      base: sample,
      edits: [{ path: [addressType], value: IPv6 }, { path: [endpoints, 0, addresses], value: ["2001:DB8::1"] }],
    }
---
rule: A projected source without items overlaps nothing
subject: Pod/full
steps:
  - { verb: create, base: sample, edits: [{ path: [spec, volumes, 6, projected, sources, 1, secret, items] }] }
---
rule: Upstream answers a dry run that takes off the last finalizer with a blank object
subject: Gadget/full
steps:
  - {
      "verb": "create",
      "apiVersion": "differences.test/v1",
      "query": { "fieldManager": "ann" },
      "base": "sample",
      "edits": [],
    }
  - { "verb": "delete", "apiVersion": "differences.test/v1", "query": {}, "body": { "orphanDependents": true } }
  - {
      "verb": "delete",
      "apiVersion": "differences.test/v1",
      "query": {},
      "body": { "dryRun": ["All"], "propagationPolicy": "Background" },
    }
---
rule: The parts of a volume's claimRef have owners of their own
subject: PersistentVolume/disk
steps:
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "bob", "force": "true" },
      "base": "sample",
      "edits": [],
    }
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "ann", "force": "true" },
      "base": "name",
      "body": { "spec": { "claimRef": { "resourceVersion": "a" } } },
    }
---
rule: The machine's own time zone cannot be named
subject: CronJob/yearly
steps:
  - { verb: create, base: sample, edits: [{ path: [spec, timeZone], value: Local }] }
---
rule: A system class is refused with the reason
subject: PriorityClass/high
steps:
  - { verb: create, base: sample, edits: [{ path: [metadata, name], value: system-mine }] }
  - { verb: create, base: sample, edits: [{ path: [metadata, name], value: system-node-critical }] }
---
rule: A node's emptied allocatable follows its capacity
subject: Node/sample
steps:
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "ann", "force": "true" },
      "base": "sample",
      "edits": [],
    }
  - {
      "verb": "strategic",
      "apiVersion": "v1",
      "query": { "fieldManager": "ann" },
      "subresource": "status",
      "body": { "status": { "allocatable": { "cpu": null }, "capacity": { "memory": "2" } } },
    }
---
rule: An empty list inside an atomic one does not take it from its owner
subject: ClusterRole/sample:reader
steps:
  - {
      "verb": "apply",
      "apiVersion": "rbac.authorization.k8s.io/v1",
      "query": { "fieldManager": "cat" },
      "base": "sample",
      "edits": [{ "path": ["metadata", "labels"], "value": { "app": "with.dot" } }],
    }
  - {
      "verb": "update",
      "apiVersion": "rbac.authorization.k8s.io/v1",
      "query": { "fieldManager": "ann", "fieldValidation": "Ignore" },
      "base": "stored",
      "edits": [{ "path": ["rules", 1, "resources"], "value": ["main"] }, { "path": ["rules", 1, "resources", 0] }],
    }
---
rule: A rule may not list what its wildcard covers
subject: MutatingWebhookConfiguration/sample
steps:
  - {
      verb: create,
      base: sample,
      edits: [{ path: [webhooks, 0, rules, 0, resources], value: ["*", a, a/*, a/b, "*/c", d/c] }],
    }
  - { verb: create, base: sample, edits: [{ path: [webhooks, 0, rules, 0, resources], value: ["*/*", a] }] }
  - { verb: create, base: sample, edits: [{ path: [webhooks, 0, rules, 0, resources], value: [a, "*", a/b, a/*] }] }
---
rule: A policy's parameter kind, selector, message and keys are checked in full
subject: ValidatingAdmissionPolicy/sample
steps:
  - {
      verb: create,
      base: sample,
      edits:
        [
          { path: [spec, paramKind], value: { apiVersion: a/b/c, kind: a.b } },
          { path: [spec, validations, 0, message], value: " " },
        ],
    }
  - {
      verb: create,
      base: sample,
      edits:
        [
          { path: [spec, paramKind, apiVersion], value: A/ },
          { path: [spec, matchConstraints, objectSelector], value: { matchLabels: { "a b": c } } },
        ],
    }
  - {
      verb: create,
      base: sample,
      edits:
        [
          { path: [spec, auditAnnotations], value: [{ key: example.com/a, valueExpression: "'a'" }] },
          { path: [spec, validations, 0, message], value: "a\nb" },
        ],
    }
---
rule: A CronJob is warned of its name, and of too many indexes
subject: CronJob/yearly
steps:
  - verb: create
    query: { dryRun: All, fieldManager: ann }
    base: sample
    edits:
      - { path: [metadata, name], value: with.dot }
      - { path: [spec, jobTemplate, spec, completionMode], value: Indexed }
      - { path: [spec, jobTemplate, spec, completions], value: 200000 }
      - { path: [spec, jobTemplate, spec, parallelism], value: 20000 }
---
rule: A DaemonSet's name may have a dot without a warning
subject: DaemonSet/agent
steps:
  - {
      verb: create,
      query: { dryRun: All, fieldManager: ann },
      base: sample,
      edits: [{ path: [metadata, name], value: with.dot }],
    }
---
rule: A scale that is both stale and invalid is told that it is invalid
subject: StatefulSet/db
steps:
  - { "verb": "create", "apiVersion": "apps/v1", "query": { "fieldManager": "ann" }, "base": "sample", "edits": [] }
  - {
      "verb": "update",
      "apiVersion": "apps/v1",
      "query": { "fieldManager": "bob" },
      "subresource": "scale",
      "base": "name",
      "body": { "spec": { "replicas": -1 } },
      "edits": [{ "path": ["metadata", "resourceVersion"], "value": "1" }],
    }
---
rule: An empty list where there was none has no owner
subject: HorizontalPodAutoscaler/web
steps:
  - {
      "verb": "create",
      "apiVersion": "autoscaling/v2",
      "query": { "fieldManager": "cat" },
      "base": "sample",
      "edits": [],
    }
  - {
      "verb": "update",
      "apiVersion": "autoscaling/v2",
      "query": { "fieldManager": "ann", "fieldValidation": "Strict" },
      "base": "sample",
      "edits": [],
    }
  - {
      "verb": "merge",
      "apiVersion": "autoscaling/v2",
      "query": { "fieldManager": "cat" },
      "subresource": "status",
      "body": { "status": { "currentMetrics": [] } },
    }
---
rule: A list that a patch replaces has the items of one key together
subject: Event/new
steps:
  - { "verb": "delete", "apiVersion": "events.k8s.io/v1", "query": {}, "body": {} }
  - {
      "verb": "create",
      "apiVersion": "events.k8s.io/v1",
      "query": { "fieldManager": "ann" },
      "base": "sample",
      "edits":
        [
          {
            "path": ["metadata", "ownerReferences"],
            "value": [{ "apiVersion": "v1", "kind": "ConfigMap", "name": "b", "uid": "uid-of-b" }],
          },
        ],
    }
  - {
      "verb": "strategic",
      "apiVersion": "events.k8s.io/v1",
      "query": { "fieldManager": "ann" },
      "body":
        {
          "metadata":
            {
              "ownerReferences":
                [
                  { "apiVersion": "v1", "kind": "with.dot", "name": "b", "uid": "uid-of-b" },
                  { "apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "uid-of-a" },
                  { "apiVersion": "v1", "controller": true, "kind": "ConfigMap", "name": "b", "uid": "uid-of-b" },
                  { "apiVersion": "v1", "kind": "ConfigMap", "name": "b", "uid": "uid-of-b", "controller": true },
                  { "$patch": "replace" },
                ],
            },
        },
    }
---
rule: A create does not own an empty list
subject: EndpointSlice/manual
steps:
  - {
      "verb": "create",
      "apiVersion": "discovery.k8s.io/v1",
      "query": { "fieldManager": "ann" },
      "base": "sample",
      "edits": [{ "path": ["ports"], "value": [] }],
    }
---
rule: A FlowSchema's wildcards, paths and accounts are checked in full
subject: FlowSchema/sample
steps:
  - verb: create
    base: sample
    edits:
      - { path: [spec, matchingPrecedence], value: 10001 }
      - path: [spec, rules, 0]
        value:
          subjects:
            [
              { kind: ServiceAccount, serviceAccount: { name: A } },
              { kind: ServiceAccount, serviceAccount: { name: "*", namespace: A } },
            ]
          resourceRules:
            - { verbs: ["*", get], apiGroups: ["*", a], resources: ["*", a], namespaces: ["*", a] }
            - { verbs: [fly], apiGroups: [a], resources: [a], namespaces: [A] }
          nonResourceRules:
            - { verbs: [post], nonResourceURLs: ["", a, /a b, /a//b, /a*, /*/*, /a/*, /] }
            - { verbs: [get], nonResourceURLs: ["*", /a] }
---
rule: An Ingress that names its class only in the old annotation is warned of it
subject: Ingress/site
steps:
  - { verb: create, base: sample, edits: [{ path: [spec, ingressClassName] }] }
---
rule: A quota's request may exceed its limit without a warning
subject: ResourceQuota/gold
steps:
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat", "force": "true" },
      "base": "sample",
      "edits": [{ "path": ["spec", "hard", "cpu"], "value": "2Gi" }],
    }
---
rule: A Secret without a name does not erase an account's managers
subject: ServiceAccount/robot
steps:
  - { "verb": "apply", "apiVersion": "v1", "query": { "fieldManager": "ann" }, "base": "sample", "edits": [] }
  - {
      "verb": "merge",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat" },
      "body": { "imagePullSecrets": null, "secrets": [{ "kind": "a", "apiVersion": "a" }] },
    }
---
rule: A dropped image volume does not count as a new template
subject: DaemonSet/agent
steps:
  - {
      "verb": "apply",
      "apiVersion": "apps/v1",
      "query": { "fieldManager": "bob", "force": "true" },
      "base": "sample",
      "edits": [],
    }
  - {
      "verb": "apply",
      "apiVersion": "apps/v1",
      "query": { "fieldManager": "cat", "force": "true" },
      "base": "name",
      "body":
        {
          "spec":
            {
              "template":
                { "spec": { "volumes": [{ "name": "b", "image": { "reference": "main", "pullPolicy": "Always" } }] } },
            },
        },
    }
---
rule: Of an account's Secrets only the names are kept
subject: ServiceAccount/robot
steps:
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat", "force": "true" },
      "base": "name",
      "body": { "metadata": {}, "secrets": [{ "name": "main", "uid": "main" }] },
    }
---
rule: A reference that is not local has no default for its name
subject: ServiceAccount/robot
steps:
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat", "force": "true", "fieldValidation": "Strict" },
      "base": "sample",
      "edits": [],
    }
  - {
      "verb": "apply",
      "apiVersion": "v1",
      "query": { "fieldManager": "cat" },
      "base": "name",
      "body": { "secrets": [{ "apiVersion": "b" }] },
    }
---
rule: An unknown time zone is named as it was written
subject: CronJob/yearly
steps:
  - { "verb": "apply", "apiVersion": "batch/v1", "query": { "fieldManager": "ann" }, "base": "sample", "edits": [] }
  - {
      "verb": "strategic",
      "apiVersion": "batch/v1",
      "query": { "fieldManager": "bob" },
      "body":
        {
          "spec":
            {
              "jobTemplate":
                {
                  "spec":
                    {
                      "template":
                        {
                          "spec":
                            {
                              "containers":
                                [
                                  {
                                    "image": "busybox",
                                    "imagePullPolicy": "Always",
                                    "name": "main",
                                    "resources": {},
                                    "terminationMessagePath": "/dev/termination-log",
                                    "terminationMessagePolicy": "FallbackToLogsOnError",
                                  },
                                  { "$patch": "replace" },
                                ],
                            },
                        },
                    },
                },
              "timeZone": "../B_d !",
            },
        },
    }
---
rule: An empty namespace of an IngressClass's parameters is invalid, and not missing
subject: IngressClass/other
steps:
  - {
      "verb": "apply",
      "apiVersion": "networking.k8s.io/v1",
      "query": { "fieldManager": "bob" },
      "base": "sample",
      "edits": [],
    }
  - {
      "verb": "merge",
      "apiVersion": "networking.k8s.io/v1",
      "query": { "fieldManager": "cat" },
      "body": { "spec": { "controller": null, "parameters": { "namespace": "" } } },
    }
---
rule: A variable may ask for the node by the field's old name
subject: Pod/full
steps:
  - verb: create
    base: sample
    edits:
      - { path: [spec, containers, 0, env], value: [{ name: NODE, valueFrom: { fieldRef: { fieldPath: spec.host } } }] }
---
rule: A mirror pod may name no Secret, and claim no device
subject: Pod/full
steps:
  - verb: create
    base: sample
    edits:
      - { path: [metadata, annotations], value: { kubernetes.io/config.mirror: a } }
      - { path: [spec, nodeName], value: a }
  - verb: create
    base: sample
    edits:
      - { path: [metadata, annotations], value: { kubernetes.io/config.mirror: a } }
      - path: [spec]
        value: { nodeName: a, containers: [{ name: a, image: a }], resourceClaims: [{ name: a, resourceClaimName: a }] }
---
rule: A namespace's finalizer must be a qualified name
subject: Namespace/sample
steps:
  - { verb: create, base: sample, edits: [] }
  - {
      verb: update,
      subresource: finalize,
      base: stored,
      edits: [{ path: [spec, finalizers], value: [kubernetes, "a b"] }],
    }

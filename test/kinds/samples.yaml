# One valid object of each kind that Coracle acts on, using as many fields as it can.
apiVersion: v1
kind: Pod
metadata: { name: full, labels: { app: web } }
spec:
  schedulerName: nobody
  automountServiceAccountToken: false
  restartPolicy: OnFailure
  terminationGracePeriodSeconds: 20
  activeDeadlineSeconds: 100
  dnsPolicy: None
  dnsConfig: { nameservers: [192.0.2.1], searches: [example.com], options: [{ name: ndots, value: "2" }] }
  hostname: full
  subdomain: web
  hostAliases: [{ ip: 192.0.2.2, hostnames: [other] }]
  nodeSelector: { disk: fast }
  readinessGates: [{ conditionType: example.com/open }]
  imagePullSecrets: [{ name: registry }]
  os: { name: linux }
  tolerations:
    - { key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5 }
    - { key: node.kubernetes.io/unreachable, operator: Equal, value: "yes", effect: NoExecute }
  securityContext:
    runAsUser: 1
    runAsGroup: 1
    fsGroup: 1
    fsGroupChangePolicy: Always
    supplementalGroups: [2]
    sysctls: [{ name: net.ipv4.ip_local_port_range, value: "1024 65535" }]
    seccompProfile: { type: Localhost, localhostProfile: strict.json }
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{ key: zone, operator: In, values: [a] }, { key: cores, operator: Gt, values: ["2"] }]
            matchFields: [{ key: metadata.name, operator: NotIn, values: [old] }]
      preferredDuringSchedulingIgnoredDuringExecution:
        - { weight: 1, preference: { matchExpressions: [{ key: gpu, operator: Exists }] } }
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          podAffinityTerm: { topologyKey: zone, namespaces: [default], labelSelector: { matchLabels: { tier: web } } }
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 2
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      nodeTaintsPolicy: Honor
      matchLabelKeys: [app]
      labelSelector: { matchLabels: { tier: web } }
  volumes:
    - { name: scratch, emptyDir: { medium: Memory, sizeLimit: 1Mi } }
    - { name: host, hostPath: { path: /data, type: Directory } }
    - { name: config, configMap: { name: config, defaultMode: 256, items: [{ key: a, path: a, mode: 256 }] } }
    - { name: secret, secret: { secretName: secret } }
    - { name: claim, persistentVolumeClaim: { claimName: data } }
    - name: about
      downwardAPI:
        items:
          - { path: labels, fieldRef: { fieldPath: metadata.labels } }
          - { path: cpu, resourceFieldRef: { containerName: main, resource: limits.cpu, divisor: 1m } }
    - name: all
      projected:
        sources:
          - serviceAccountToken: { path: token, expirationSeconds: 600 }
          - secret: { name: secret, items: [{ key: a, path: a }] }
  initContainers:
    - { name: sidecar, image: busybox, restartPolicy: Always, startupProbe: { tcpSocket: { port: 81 } } }
  containers:
    - name: main
      image: nginx:1.27
      imagePullPolicy: Never
      terminationMessagePolicy: File
      ports: [{ name: web, containerPort: 80, hostPort: 8080, protocol: TCP }]
      env:
        - { name: PLAIN, value: a }
        - { name: FIELD, valueFrom: { fieldRef: { apiVersion: v1, fieldPath: metadata.name } } }
        - { name: KEY, valueFrom: { secretKeyRef: { name: secret, key: a } } }
      envFrom: [{ prefix: CONFIG_, configMapRef: { name: config } }]
      resources:
        requests: { cpu: 100m, example.com/gpu: "1" }
        limits: { cpu: "1", memory: 64Mi, example.com/gpu: "1" }
      volumeMounts: [{ name: scratch, mountPath: /scratch, subPath: mine, mountPropagation: None }]
      livenessProbe:
        { httpGet: { path: /, port: web, scheme: HTTP, httpHeaders: [{ name: Accept, value: a }] }, periodSeconds: 5 }
      readinessProbe: { grpc: { port: 82 }, successThreshold: 2 }
      lifecycle: { postStart: { exec: { command: ["true"] } }, preStop: { sleep: { seconds: 5 } } }
      securityContext: { runAsUser: 2, allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config
  labels: { app: web }
  annotations: { note: a }
  finalizers: [example.com/hold]
data: { a: "1" }
binaryData: { b: MQ== }
---
apiVersion: v1
kind: Secret
metadata: { name: secret }
type: kubernetes.io/tls
immutable: true
data: { tls.crt: MQ== }
stringData: { tls.key: "2" }
---
apiVersion: v1
kind: Service
metadata: { name: outside }
spec:
  type: LoadBalancer
  selector: { app: web }
  externalIPs: [192.0.2.3]
  externalTrafficPolicy: Cluster
  internalTrafficPolicy: Local
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  sessionAffinity: ClientIP
  sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } }
  ports:
    - { name: web, port: 80, targetPort: web, nodePort: 30001, appProtocol: http }
    - { name: dns, port: 53, protocol: UDP, nodePort: 30002 }
---
apiVersion: v1
kind: Service
metadata: { name: headless }
spec: { clusterIP: None, selector: { app: web } }
---
apiVersion: v1
kind: Service
metadata: { name: alias }
spec: { type: ExternalName, externalName: example.com }
---
apiVersion: v1
kind: Endpoints
metadata: { name: manual }
subsets: [{ addresses: [{ ip: 192.0.2.4, hostname: a }], ports: [{ name: web, port: 80, protocol: TCP }] }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: manual }
addressType: IPv4
endpoints: [{ addresses: [192.0.2.4], hostname: a, nodeName: a }]
ports: [{ name: web, port: 80, protocol: TCP }]
---
apiVersion: v1
kind: Namespace
metadata: { name: sample }
spec: { finalizers: [example.com/hold] }
---
apiVersion: v1
kind: Node
metadata: { name: sample }
spec: { podCIDR: 192.0.2.0/24, providerID: a, taints: [{ key: a, value: b, effect: NoSchedule }] }
status: { capacity: { cpu: "2" } }
---
apiVersion: v1
kind: Event
metadata: { name: old }
involvedObject: { kind: Pod, namespace: default, name: full }
reason: Started
message: It started
type: Normal
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: { name: new }
regarding: { kind: Pod, namespace: default, name: full }
eventTime: "2025-01-01T00:00:00.000000Z"
reportingController: example.com/operator
reportingInstance: one
action: Start
reason: Started
note: It started
type: Normal
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: { name: leader }
spec: { holderIdentity: a, leaseDurationSeconds: 15, leaseTransitions: 1 }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: high }
value: 100
preemptionPolicy: Never
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 0
  minReadySeconds: 1
  revisionHistoryLimit: 2
  progressDeadlineSeconds: 60
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 1, maxUnavailable: 10% } }
  selector: { matchLabels: { app: web }, matchExpressions: [{ key: old, operator: DoesNotExist }] }
  template:
    metadata: { labels: { app: web } }
    spec: { restartPolicy: Always, containers: [{ name: main, image: nginx }] }
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: { name: set }
spec:
  replicas: 0
  selector: { matchLabels: { app: set } }
  template: { metadata: { labels: { app: set } }, spec: { containers: [{ name: main, image: nginx }] } }
---
apiVersion: v1
kind: ReplicationController
metadata: { name: old }
spec:
  replicas: 0
  template: { metadata: { labels: { app: old } }, spec: { containers: [{ name: main, image: nginx }] } }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  replicas: 0
  serviceName: db
  podManagementPolicy: Parallel
  ordinals: { start: 1 }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1 } }
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete }
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec: { containers: [{ name: main, image: nginx, volumeMounts: [{ name: data, mountPath: /data }] }] }
  volumeClaimTemplates:
    [{ metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent }
spec:
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
  selector: { matchLabels: { app: agent } }
  template: { metadata: { labels: { app: agent } }, spec: { containers: [{ name: main, image: nginx }] } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: work }
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 0
  backoffLimitPerIndex: 1
  maxFailedIndexes: 1
  ttlSecondsAfterFinished: 60
  successPolicy: { rules: [{ succeededIndexes: "0,2-3", succeededCount: 1 }] }
  podFailurePolicy:
    rules:
      - { action: FailIndex, onExitCodes: { containerName: main, operator: In, values: [1, 2] } }
      - { action: Ignore, onPodConditions: [{ type: DisruptionTarget }] }
  template: { spec: { restartPolicy: Never, containers: [{ name: main, image: busybox }] } }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: yearly }
spec:
  schedule: 0 0 1 1 *
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 10
  jobTemplate: { spec: { template: { spec: { restartPolicy: Never, containers: [{ name: main, image: busybox }] } } } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: { matchLabels: { app: web } } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: web }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 2
  maxReplicas: 4
  metrics: [{ type: Resource, resource: { name: memory, target: { type: AverageValue, averageValue: 100Mi } } }]
  behavior:
    {
      scaleDown:
        { stabilizationWindowSeconds: 30, selectPolicy: Min, policies: [{ type: Pods, value: 1, periodSeconds: 60 }] },
    }
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: { name: old }
spec:
  {
    scaleTargetRef: { apiVersion: apps/v1, kind: ReplicaSet, name: set },
    maxReplicas: 4,
    targetCPUUtilizationPercentage: 50,
  }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec:
  {
    storageClassName: none,
    volumeMode: Filesystem,
    accessModes: [ReadWriteOnce],
    resources: { requests: { storage: 1Gi } },
  }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: disk }
spec:
  capacity: { storage: 1Gi }
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  local: { path: /data }
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: disk, operator: Exists }] }] } }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: site, annotations: { kubernetes.io/ingress.class: other } }
spec:
  ingressClassName: other
  defaultBackend: { resource: { apiGroup: example.com, kind: Bucket, name: files } }
  tls: [{ hosts: ["*.example.com"], secretName: site }]
  rules:
    - host: shop.example.com
      http: { paths: [{ path: /cart, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: other }
spec:
  controller: example.com/proxy
  parameters: { apiGroup: example.com, kind: Settings, name: usual, scope: Namespace, namespace: default }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: fast }
provisioner: example.com/disk
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
parameters: { speed: high }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: "sample:reader" }
rules: [{ apiGroups: [""], resources: [pods], verbs: [get] }, { nonResourceURLs: [/healthz], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: readers }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view }
subjects: [{ kind: User, name: ann }, { kind: ServiceAccount, name: robot }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: sample }
webhooks:
  - name: hook.example.com
    clientConfig: { service: { namespace: default, name: hook, path: /mutate, port: 8443 } }
    rules: [{ operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets], scope: Cluster }]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    admissionReviewVersions: [v1]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: sample }
spec:
  paramKind: { apiVersion: v1, kind: ConfigMap }
  matchConstraints:
    { resourceRules: [{ operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets] }] }
  validations: [{ expression: "true", message: never, reason: Invalid }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: sample }
spec: { policyName: sample, validationActions: [Deny], paramRef: { name: config, parameterNotFoundAction: Deny } }
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: { name: sample }
spec:
  {
    type: Limited,
    limited: { lendablePercent: 5, limitResponse: { type: Queue, queuing: { queues: 16, handSize: 2 } } },
  }
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: { name: sample }
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: { name: sample }
  distinguisherMethod: { type: ByUser }
  rules:
    - subjects: [{ kind: User, user: { name: ann } }]
      resourceRules: [{ verbs: [get], apiGroups: [apps], resources: [deployments], namespaces: [default] }]
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: gold }
spec:
  hard: { pods: "10", limits.cpu: "4" }
  scopes: [Terminating]
  scopeSelector: { matchExpressions: [{ scopeName: PriorityClass, operator: In, values: [high] }] }
---
apiVersion: v1
kind: LimitRange
metadata: { name: bounds }
spec: { limits: [{ type: Container, min: { cpu: 10m }, max: { cpu: "2" }, maxLimitRequestRatio: { cpu: "100" } }] }
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: { name: sample }
spec: { cidrs: [10.200.0.0/24] }
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: { name: both-families }
spec: { cidrs: ["2001:db8::/112", 10.201.0.0/24] }
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: { name: 192.0.2.7 }
spec: { parentRef: { group: example.com, resource: gateways, namespace: default, name: edge } }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: web }
spec:
  podSelector: { matchLabels: { app: nobody } }
  ingress: [{ from: [{ podSelector: {}, namespaceSelector: { matchLabels: { team: a } } }], ports: [{ port: web }] }]
  egress:
    - to: [{ ipBlock: { cidr: 192.0.2.1/24, except: [192.0.2.0/25] } }]
      ports: [{ protocol: UDP, port: 53, endPort: 54 }]
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: robot, annotations: { kubernetes.io/enforce-mountable-secrets: "true" } }
imagePullSecrets: [{ name: registry }]

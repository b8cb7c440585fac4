# What Coracle does with each field that a client can write, by type. ignored-fields.test.ts holds this against the
# schema table and the warnings. A type on one line has only fields that are acted on.
#
#   acted     It has the effect that it has in Kubernetes, or is refused as it is there.
#   warned    It is only stored, and any use of it draws a warning.
#   warnedAt  These values are only stored, and draw a warning. The first key is the field, and others set the scene.
#   dropped   Its feature gate is off in Kubernetes 1.34, so it is not even stored.
#   inert     Kubernetes only stores it too, for people and other programs to read.

admissionregistration.v1.AuditAnnotation: key valueExpression
admissionregistration.v1.MatchCondition: name expression
admissionregistration.v1.MatchResources:
  acted: namespaceSelector objectSelector resourceRules excludeResourceRules matchPolicy
admissionregistration.v1.MutatingWebhook:
  acted: name clientConfig rules failurePolicy namespaceSelector timeoutSeconds admissionReviewVersions matchPolicy
    reinvocationPolicy objectSelector matchConditions
  inert: sideEffects
admissionregistration.v1.MutatingWebhookConfiguration: webhooks
admissionregistration.v1.NamedRuleWithOperations: resourceNames operations apiGroups apiVersions resources scope
admissionregistration.v1.ParamKind: apiVersion kind
admissionregistration.v1.ParamRef: name namespace selector parameterNotFoundAction
admissionregistration.v1.RuleWithOperations: operations apiGroups apiVersions resources scope
admissionregistration.v1.ServiceReference: namespace name path port
admissionregistration.v1.ValidatingAdmissionPolicy: spec
admissionregistration.v1.ValidatingAdmissionPolicyBinding: spec
admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec: policyName paramRef matchResources validationActions
admissionregistration.v1.ValidatingAdmissionPolicySpec:
  acted: paramKind matchConstraints validations failurePolicy auditAnnotations matchConditions variables
admissionregistration.v1.ValidatingWebhook:
  acted: name clientConfig rules failurePolicy namespaceSelector timeoutSeconds admissionReviewVersions matchPolicy
    objectSelector matchConditions
  inert: sideEffects
admissionregistration.v1.ValidatingWebhookConfiguration: webhooks
admissionregistration.v1.Validation: expression message reason messageExpression
admissionregistration.v1.Variable: name expression
admissionregistration.v1.WebhookClientConfig: service caBundle url
apiextensions.v1.CustomResourceColumnDefinition: name type format description priority jsonPath
apiextensions.v1.CustomResourceConversion: strategy webhook
apiextensions.v1.CustomResourceDefinition: spec
apiextensions.v1.CustomResourceDefinitionNames: plural singular shortNames kind listKind categories
apiextensions.v1.CustomResourceDefinitionSpec: group names scope versions conversion preserveUnknownFields
apiextensions.v1.CustomResourceDefinitionVersion:
  acted: name served storage schema subresources additionalPrinterColumns deprecated deprecationWarning selectableFields
apiextensions.v1.CustomResourceSubresourceScale: specReplicasPath statusReplicasPath labelSelectorPath
apiextensions.v1.CustomResourceSubresources: status scale
apiextensions.v1.CustomResourceValidation: openAPIV3Schema
apiextensions.v1.JSONSchemaProps:
  acted:
    id $schema $ref type format default maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern
    maxItems minItems uniqueItems multipleOf enum maxProperties minProperties required items allOf oneOf anyOf not
    properties additionalProperties patternProperties dependencies additionalItems definitions nullable
    x-kubernetes-preserve-unknown-fields x-kubernetes-embedded-resource x-kubernetes-int-or-string
    x-kubernetes-list-map-keys x-kubernetes-list-type x-kubernetes-map-type x-kubernetes-validations
  inert: description title externalDocs example
apiextensions.v1.SelectableField: jsonPath
apiextensions.v1.ServiceReference: namespace name path port
apiextensions.v1.ValidationRule: rule message messageExpression reason fieldPath optionalOldSelf
apiextensions.v1.WebhookClientConfig: service caBundle url
apiextensions.v1.WebhookConversion: clientConfig conversionReviewVersions
apiregistration.v1.APIService: spec
apiregistration.v1.APIServiceSpec:
  acted: service group version insecureSkipTLSVerify caBundle groupPriorityMinimum versionPriority
apiregistration.v1.ServiceReference: namespace name port
apps.v1.ControllerRevision: data revision
apps.v1.DaemonSet: spec
apps.v1.DaemonSetSpec: selector template updateStrategy minReadySeconds revisionHistoryLimit
apps.v1.DaemonSetUpdateStrategy: type rollingUpdate
apps.v1.Deployment: spec
apps.v1.DeploymentSpec:
  acted: replicas selector template strategy minReadySeconds revisionHistoryLimit paused progressDeadlineSeconds
apps.v1.DeploymentStrategy: type rollingUpdate
apps.v1.ReplicaSet: spec
apps.v1.ReplicaSetSpec: replicas selector template minReadySeconds
apps.v1.RollingUpdateDaemonSet: maxUnavailable maxSurge
apps.v1.RollingUpdateDeployment: maxUnavailable maxSurge
apps.v1.RollingUpdateStatefulSetStrategy:
  acted: partition
  dropped: maxUnavailable
apps.v1.StatefulSet: spec
apps.v1.StatefulSetOrdinals: start
apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy: whenDeleted whenScaled
apps.v1.StatefulSetSpec:
  acted:
    replicas selector template volumeClaimTemplates serviceName podManagementPolicy updateStrategy revisionHistoryLimit
    minReadySeconds persistentVolumeClaimRetentionPolicy ordinals
apps.v1.StatefulSetUpdateStrategy: type rollingUpdate
authentication.v1.BoundObjectReference: kind apiVersion name uid
authentication.v1.TokenRequest: spec
authentication.v1.TokenRequestSpec: audiences boundObjectRef expirationSeconds
authentication.v1.TokenReview: spec
authentication.v1.TokenReviewSpec: token audiences
authorization.v1.FieldSelectorAttributes: rawSelector requirements
authorization.v1.LocalSubjectAccessReview: spec
authorization.v1.NonResourceAttributes: path verb
authorization.v1.ResourceAttributes:
  acted: namespace verb group version resource subresource name fieldSelector
  inert: labelSelector
authorization.v1.SelfSubjectAccessReview: spec
authorization.v1.SelfSubjectAccessReviewSpec: resourceAttributes nonResourceAttributes
authorization.v1.SelfSubjectRulesReview: spec
authorization.v1.SelfSubjectRulesReviewSpec: namespace
authorization.v1.SubjectAccessReview: spec
authorization.v1.SubjectAccessReviewSpec: resourceAttributes nonResourceAttributes user groups extra uid
autoscaling.v1.CrossVersionObjectReference: kind name apiVersion
autoscaling.v1.HorizontalPodAutoscaler: spec
autoscaling.v1.HorizontalPodAutoscalerSpec: scaleTargetRef minReplicas maxReplicas targetCPUUtilizationPercentage
autoscaling.v1.Scale: spec
autoscaling.v1.ScaleSpec: replicas
autoscaling.v2.ContainerResourceMetricSource: name target container
autoscaling.v2.CrossVersionObjectReference: kind name apiVersion
autoscaling.v2.HPAScalingPolicy: type value periodSeconds
autoscaling.v2.HPAScalingRules:
  acted: selectPolicy policies stabilizationWindowSeconds
  dropped: tolerance
autoscaling.v2.HorizontalPodAutoscaler: spec
autoscaling.v2.HorizontalPodAutoscalerBehavior: scaleUp scaleDown
autoscaling.v2.HorizontalPodAutoscalerSpec: scaleTargetRef minReplicas maxReplicas metrics behavior
autoscaling.v2.MetricSpec:
  acted: type resource containerResource
  warnedAt:
    - { object: {}, type: Object }
    - { pods: {}, type: Pods }
    - { external: {}, type: External }
autoscaling.v2.MetricTarget: type value averageValue averageUtilization
autoscaling.v2.ResourceMetricSource: name target
batch.v1.CronJob: spec
batch.v1.CronJobSpec:
  acted: schedule startingDeadlineSeconds concurrencyPolicy suspend jobTemplate successfulJobsHistoryLimit
    failedJobsHistoryLimit timeZone
batch.v1.Job: spec
batch.v1.JobSpec:
  acted:
    parallelism completions activeDeadlineSeconds selector manualSelector template backoffLimit ttlSecondsAfterFinished
    completionMode suspend podFailurePolicy backoffLimitPerIndex maxFailedIndexes podReplacementPolicy managedBy
    successPolicy
batch.v1.JobTemplateSpec: metadata spec
batch.v1.PodFailurePolicy: rules
batch.v1.PodFailurePolicyOnExitCodesRequirement: containerName operator values
batch.v1.PodFailurePolicyOnPodConditionsPattern: type status
batch.v1.PodFailurePolicyRule: action onExitCodes onPodConditions
batch.v1.SuccessPolicy: rules
batch.v1.SuccessPolicyRule: succeededIndexes succeededCount
certificates.v1.CertificateSigningRequest: spec
certificates.v1.CertificateSigningRequestSpec: request username uid groups usages extra signerName expirationSeconds
coordination.v1.Lease: spec
coordination.v1.LeaseSpec:
  acted: holderIdentity leaseDurationSeconds acquireTime renewTime leaseTransitions
  dropped: strategy preferredHolder
core.v1.Affinity: nodeAffinity podAffinity podAntiAffinity
core.v1.AppArmorProfile: type localhostProfile
core.v1.Binding: target
core.v1.Capabilities: add drop
core.v1.ClientIPConfig: timeoutSeconds
core.v1.ConfigMap: data binaryData immutable
core.v1.ConfigMapEnvSource: name optional
core.v1.ConfigMapKeySelector: name key optional
core.v1.ConfigMapProjection: name items optional
core.v1.ConfigMapVolumeSource: name items defaultMode optional
core.v1.Container:
  acted: name image command args workingDir ports env resources volumeMounts livenessProbe readinessProbe lifecycle
    terminationMessagePath imagePullPolicy securityContext stdin stdinOnce tty envFrom terminationMessagePolicy
    startupProbe resizePolicy restartPolicy
  warned: volumeDevices
  dropped: restartPolicyRules
core.v1.ContainerPort: name hostPort containerPort protocol hostIP
core.v1.ContainerResizePolicy: resourceName restartPolicy
core.v1.DownwardAPIProjection: items
core.v1.DownwardAPIVolumeFile: path fieldRef resourceFieldRef mode
core.v1.DownwardAPIVolumeSource: items defaultMode
core.v1.EmptyDirVolumeSource:
  acted: medium sizeLimit
  warnedAt:
    - { medium: HugePages }
core.v1.EndpointAddress: ip targetRef hostname nodeName
core.v1.EndpointPort: name port protocol appProtocol
core.v1.EndpointSubset: addresses notReadyAddresses ports
core.v1.Endpoints: subsets
core.v1.EnvFromSource: prefix configMapRef secretRef
core.v1.EnvVar: name value valueFrom
core.v1.EnvVarSource:
  acted: fieldRef resourceFieldRef configMapKeyRef secretKeyRef
  dropped: fileKeyRef
core.v1.EphemeralContainer:
  acted: name image command args workingDir ports env resources volumeMounts livenessProbe readinessProbe lifecycle
    terminationMessagePath imagePullPolicy securityContext stdin stdinOnce tty envFrom terminationMessagePolicy
    startupProbe resizePolicy restartPolicy targetContainerName
  warned: volumeDevices
  dropped: restartPolicyRules
core.v1.EphemeralVolumeSource: volumeClaimTemplate
core.v1.Event:
  inert: involvedObject reason message source firstTimestamp lastTimestamp count type eventTime series action related
    reportingComponent reportingInstance
core.v1.ExecAction: command
core.v1.GRPCAction: port service
core.v1.HTTPGetAction: path port host scheme httpHeaders
core.v1.HTTPHeader: name value
core.v1.HostAlias: ip hostnames
core.v1.HostPathVolumeSource: path type
core.v1.KeyToPath: key path mode
core.v1.Lifecycle:
  acted: postStart preStop
  dropped: stopSignal
core.v1.LifecycleHandler:
  acted: exec httpGet sleep
  inert: tcpSocket
core.v1.LimitRange: spec
core.v1.LimitRangeItem: type max min default defaultRequest maxLimitRequestRatio
core.v1.LimitRangeSpec: limits
core.v1.LocalObjectReference: name
core.v1.LocalVolumeSource:
  acted: path
  warned: fsType
core.v1.Namespace: spec
core.v1.NamespaceSpec: finalizers
core.v1.Node: spec
core.v1.NodeAffinity: requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution
core.v1.NodeSelector: nodeSelectorTerms
core.v1.NodeSelectorRequirement: key operator values
core.v1.NodeSelectorTerm: matchExpressions matchFields
core.v1.NodeSpec:
  acted: podCIDR unschedulable taints podCIDRs
  dropped: configSource
  inert: externalID providerID
core.v1.ObjectFieldSelector: apiVersion fieldPath
core.v1.ObjectReference: kind namespace name uid apiVersion resourceVersion fieldPath
core.v1.PersistentVolume: spec
core.v1.PersistentVolumeClaim: spec
core.v1.PersistentVolumeClaimSpec:
  acted: accessModes resources volumeName selector storageClassName volumeMode
  warned: dataSource dataSourceRef volumeAttributesClassName
  warnedAt:
    - { volumeMode: Block }
core.v1.PersistentVolumeClaimTemplate: metadata spec
core.v1.PersistentVolumeClaimVolumeSource: claimName readOnly
core.v1.PersistentVolumeSpec:
  acted: capacity hostPath local accessModes claimRef persistentVolumeReclaimPolicy storageClassName volumeMode nodeAffinity
  warned: gcePersistentDisk awsElasticBlockStore nfs iscsi glusterfs rbd flexVolume cinder cephfs flocker fc azureFile
    vsphereVolume quobyte azureDisk photonPersistentDisk portworxVolume scaleIO storageos csi mountOptions
    volumeAttributesClassName
  warnedAt:
    - { volumeMode: Block }
    - { persistentVolumeReclaimPolicy: Recycle }
core.v1.Pod: spec
core.v1.PodAffinity: requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution
core.v1.PodAffinityTerm: labelSelector namespaces topologyKey namespaceSelector matchLabelKeys mismatchLabelKeys
core.v1.PodAntiAffinity:
  acted: requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution
core.v1.PodDNSConfig: nameservers searches options
core.v1.PodDNSConfigOption: name value
core.v1.PodOS: name
core.v1.PodReadinessGate: conditionType
core.v1.PodSchedulingGate: name
core.v1.PodSecurityContext:
  acted: seLinuxOptions runAsUser runAsNonRoot supplementalGroups fsGroup runAsGroup sysctls fsGroupChangePolicy
    seccompProfile appArmorProfile supplementalGroupsPolicy
  warned: windowsOptions seLinuxChangePolicy
core.v1.PodSpec:
  acted: volumes containers restartPolicy terminationGracePeriodSeconds activeDeadlineSeconds dnsPolicy nodeSelector
    serviceAccountName serviceAccount nodeName hostNetwork hostPID hostIPC securityContext imagePullSecrets hostname
    subdomain affinity schedulerName initContainers automountServiceAccountToken tolerations hostAliases
    priorityClassName priority dnsConfig shareProcessNamespace readinessGates runtimeClassName enableServiceLinks
    preemptionPolicy overhead topologySpreadConstraints ephemeralContainers setHostnameAsFQDN os hostUsers
    schedulingGates resources
  warned: resourceClaims
  warnedAt:
    - { hostUsers: false }
  dropped: hostnameOverride
core.v1.PodTemplate: template
core.v1.PodTemplateSpec: metadata spec
core.v1.PreferredSchedulingTerm: weight preference
core.v1.Probe:
  acted: exec httpGet tcpSocket grpc initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold
    terminationGracePeriodSeconds
core.v1.ProjectedVolumeSource: sources defaultMode
core.v1.ReplicationController: spec
core.v1.ReplicationControllerSpec: replicas selector template minReadySeconds
core.v1.ResourceFieldSelector: containerName resource divisor
core.v1.ResourceQuota: spec
core.v1.ResourceQuotaSpec: hard scopes scopeSelector
core.v1.ResourceRequirements:
  acted: limits requests
  warned: claims
  warnedAt:
    - { limits: { hugepages-2Mi: 2Mi } }
core.v1.SELinuxOptions: user role type level
core.v1.ScopeSelector: matchExpressions
core.v1.ScopedResourceSelectorRequirement: scopeName operator values
core.v1.SeccompProfile: type localhostProfile
core.v1.Secret: data type stringData immutable
core.v1.SecretEnvSource: name optional
core.v1.SecretKeySelector: name key optional
core.v1.SecretProjection: name items optional
core.v1.SecretVolumeSource: secretName items defaultMode optional
core.v1.SecurityContext:
  acted: capabilities privileged seLinuxOptions runAsUser runAsNonRoot readOnlyRootFilesystem allowPrivilegeEscalation
    runAsGroup procMount seccompProfile appArmorProfile
  warned: windowsOptions
  warnedAt:
    - { procMount: Unmasked }
core.v1.Service: spec
core.v1.ServiceAccount: secrets imagePullSecrets automountServiceAccountToken
core.v1.ServiceAccountTokenProjection: audience expirationSeconds path
core.v1.ServicePort: name protocol port targetPort nodePort appProtocol
core.v1.ServiceSpec:
  acted: ports selector clusterIP type externalIPs sessionAffinity loadBalancerIP loadBalancerSourceRanges externalName
    externalTrafficPolicy healthCheckNodePort publishNotReadyAddresses sessionAffinityConfig ipFamilyPolicy clusterIPs
    ipFamilies allocateLoadBalancerNodePorts loadBalancerClass internalTrafficPolicy
  warned: trafficDistribution
core.v1.SessionAffinityConfig: clientIP
core.v1.SleepAction: seconds
core.v1.Sysctl: name value
core.v1.TCPSocketAction: port host
core.v1.Taint: key value effect timeAdded
core.v1.Toleration: key operator value effect tolerationSeconds
core.v1.TopologySelectorLabelRequirement: key values
core.v1.TopologySelectorTerm: matchLabelExpressions
core.v1.TopologySpreadConstraint:
  acted: maxSkew topologyKey whenUnsatisfiable labelSelector minDomains nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys
core.v1.Volume:
  acted: name hostPath emptyDir secret persistentVolumeClaim downwardAPI configMap projected ephemeral
  warned: gcePersistentDisk awsElasticBlockStore nfs iscsi glusterfs rbd flexVolume cinder cephfs flocker fc azureFile
    vsphereVolume quobyte azureDisk photonPersistentDisk portworxVolume scaleIO storageos csi gitRepo
  dropped: image
core.v1.VolumeMount: name readOnly mountPath subPath mountPropagation subPathExpr recursiveReadOnly
core.v1.VolumeNodeAffinity: required
core.v1.VolumeProjection:
  acted: secret downwardAPI configMap serviceAccountToken
  dropped: clusterTrustBundle podCertificate
core.v1.VolumeResourceRequirements:
  acted: requests
  warned: limits
core.v1.WeightedPodAffinityTerm: weight podAffinityTerm
discovery.v1.Endpoint:
  acted: addresses conditions hostname targetRef nodeName
  warned: hints
  dropped: deprecatedTopology
  inert: zone
discovery.v1.EndpointConditions: ready serving terminating
discovery.v1.EndpointPort: name protocol port appProtocol
discovery.v1.EndpointSlice:
  acted: endpoints ports addressType
  warnedAt:
    - { addressType: IPv6 }
events.v1.Event:
  inert:
    eventTime series reportingController reportingInstance action reason regarding related note type deprecatedSource
    deprecatedFirstTimestamp deprecatedLastTimestamp deprecatedCount
flowcontrol.v1.ExemptPriorityLevelConfiguration:
  warned: lendablePercent nominalConcurrencyShares
flowcontrol.v1.FlowDistinguisherMethod: type
flowcontrol.v1.FlowSchema: spec
flowcontrol.v1.FlowSchemaSpec: priorityLevelConfiguration matchingPrecedence distinguisherMethod rules
flowcontrol.v1.GroupSubject: name
flowcontrol.v1.LimitResponse: type queuing
flowcontrol.v1.LimitedPriorityLevelConfiguration:
  acted: nominalConcurrencyShares limitResponse
  warned: lendablePercent borrowingLimitPercent
flowcontrol.v1.NonResourcePolicyRule: verbs nonResourceURLs
flowcontrol.v1.PolicyRulesWithSubjects: subjects resourceRules nonResourceRules
flowcontrol.v1.PriorityLevelConfiguration: spec
flowcontrol.v1.PriorityLevelConfigurationReference: name
flowcontrol.v1.PriorityLevelConfigurationSpec: type limited exempt
flowcontrol.v1.QueuingConfiguration: queues handSize queueLengthLimit
flowcontrol.v1.ResourcePolicyRule: verbs apiGroups resources clusterScope namespaces
flowcontrol.v1.ServiceAccountSubject: namespace name
flowcontrol.v1.Subject: kind user group serviceAccount
flowcontrol.v1.UserSubject: name
meta.v1.DeleteOptions:
  acted: gracePeriodSeconds preconditions orphanDependents propagationPolicy dryRun
  inert: ignoreStoreReadErrorWithClusterBreakingPotential
meta.v1.FieldSelectorRequirement: key operator values
meta.v1.LabelSelector: matchLabels matchExpressions
meta.v1.LabelSelectorRequirement: key operator values
meta.v1.ManagedFieldsEntry: manager operation apiVersion time fieldsType fieldsV1 subresource
meta.v1.ObjectMeta:
  acted: name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp
    deletionGracePeriodSeconds labels annotations ownerReferences finalizers managedFields
  inert: selfLink
meta.v1.OwnerReference: kind name uid apiVersion controller blockOwnerDeletion
meta.v1.Preconditions: uid resourceVersion
networking.v1.HTTPIngressPath: path backend pathType
networking.v1.HTTPIngressRuleValue: paths
networking.v1.IPAddress: spec
networking.v1.IPAddressSpec: parentRef
networking.v1.IPBlock: cidr except
networking.v1.Ingress: spec
networking.v1.IngressBackend:
  acted: service
  warned: resource
networking.v1.IngressClass: spec
networking.v1.IngressClassSpec:
  acted: controller
  warnedAt:
    - { parameters: { kind: Settings, name: x }, controller: coracle.dev/ingress }
networking.v1.IngressRule: host http
networking.v1.IngressServiceBackend: name port
networking.v1.IngressSpec: defaultBackend tls rules ingressClassName
networking.v1.IngressTLS: hosts secretName
networking.v1.NetworkPolicy: spec
networking.v1.NetworkPolicyEgressRule: ports to
networking.v1.NetworkPolicyIngressRule: ports from
networking.v1.NetworkPolicyPeer: podSelector namespaceSelector ipBlock
networking.v1.NetworkPolicyPort: protocol port endPort
networking.v1.NetworkPolicySpec: podSelector ingress egress policyTypes
networking.v1.ParentReference: group resource namespace name
networking.v1.ServiceBackendPort: name number
networking.v1.ServiceCIDR: spec
networking.v1.ServiceCIDRSpec:
  acted: cidrs
  warnedAt:
    - { cidrs: ["2001:db8::/112"] }
node.v1.Overhead: podFixed
node.v1.RuntimeClass: handler overhead scheduling
node.v1.Scheduling: nodeSelector tolerations
policy.v1.Eviction: deleteOptions
policy.v1.PodDisruptionBudget: spec
policy.v1.PodDisruptionBudgetSpec: minAvailable selector maxUnavailable unhealthyPodEvictionPolicy
rbac.v1.AggregationRule: clusterRoleSelectors
rbac.v1.ClusterRole: rules aggregationRule
rbac.v1.ClusterRoleBinding: subjects roleRef
rbac.v1.PolicyRule: verbs apiGroups resources resourceNames nonResourceURLs
rbac.v1.Role: rules
rbac.v1.RoleBinding: subjects roleRef
rbac.v1.RoleRef: apiGroup kind name
rbac.v1.Subject: kind apiGroup name namespace
scheduling.v1.PriorityClass:
  acted: value globalDefault preemptionPolicy
  inert: description
storage.v1.StorageClass:
  acted: provisioner reclaimPolicy volumeBindingMode allowedTopologies
  warned: mountOptions allowVolumeExpansion
  warnedAt:
    - { parameters: { size: large }, provisioner: coracle.dev/local }

# The flags and feature gates that kubelet takes. It refuses to start with any other.
# No minor before the one under `added` knows a name, and none from the one under `removed`. Where the exact minor is
# not known, the one given errs towards accepting. `complete` lists the minors of which every name is here.
---
flags:
  complete: [23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34]
  added:
    23: [address, allowed-unsafe-sysctls, anonymous-auth, application-metrics-count-limit, authentication-token-webhook,
         authentication-token-webhook-cache-ttl, authorization-mode, authorization-webhook-cache-authorized-ttl,
         authorization-webhook-cache-unauthorized-ttl, boot-id-file, bootstrap-kubeconfig, cert-dir, cgroup-driver,
         cgroup-root, cgroups-per-qos, client-ca-file, cloud-provider, cluster-dns, cluster-domain, config,
         container-hints, container-log-max-files, container-log-max-size, container-runtime-endpoint, containerd,
         containerd-namespace, contention-profiling, cpu-cfs-quota, cpu-cfs-quota-period, cpu-manager-policy,
         cpu-manager-policy-options, cpu-manager-reconcile-period, docker-only, enable-controller-attach-detach,
         enable-debugging-handlers, enable-load-reader, enable-server, enforce-node-allocatable, event-burst, event-qps,
         event-storage-age-limit, event-storage-event-limit, eviction-hard, eviction-max-pod-grace-period,
         eviction-minimum-reclaim, eviction-pressure-transition-period, eviction-soft, eviction-soft-grace-period,
         exit-on-lock-contention, experimental-allocatable-ignore-eviction, experimental-mounter-path, fail-swap-on,
         feature-gates, file-check-frequency, global-housekeeping-interval, hairpin-mode, healthz-bind-address,
         healthz-port, hostname-override, housekeeping-interval, http-check-frequency,
         image-credential-provider-bin-dir, image-credential-provider-config, image-gc-high-threshold,
         image-gc-low-threshold, image-service-endpoint,
         kernel-memcg-notification, kube-api-burst, kube-api-content-type, kube-api-qps, kube-reserved,
         kube-reserved-cgroup, kubeconfig, kubelet-cgroups, lock-file, log-cadvisor-usage, log-flush-frequency,
         log-json-info-buffer-size, log-json-split-stream, logging-format, machine-id-file, make-iptables-util-chains,
         manifest-url, manifest-url-header, max-open-files, max-pods, maximum-dead-containers,
         maximum-dead-containers-per-container, memory-manager-policy, minimum-container-ttl-duration,
         minimum-image-ttl-duration, node-ip, node-labels, node-status-max-images, node-status-update-frequency,
         oom-score-adj, pod-cidr, pod-manifest-path, pod-max-pids, pods-per-core, port, protect-kernel-defaults,
         provider-id, qos-reserved, read-only-port, register-node, register-with-taints, registry-burst, registry-qps,
         reserved-cpus, reserved-memory, resolv-conf, root-dir, rotate-certificates, rotate-server-certificates,
         runonce, runtime-cgroups, runtime-request-timeout, seccomp-default, serialize-image-pulls,
         storage-driver-buffer-duration, storage-driver-db, storage-driver-host, storage-driver-password,
         storage-driver-secure, storage-driver-table, storage-driver-user, streaming-connection-idle-timeout,
         sync-frequency, system-cgroups, system-reserved, system-reserved-cgroup, tls-cert-file, tls-cipher-suites,
         tls-min-version, tls-private-key-file, topology-manager-policy, topology-manager-scope, v, vmodule,
         volume-plugin-dir, volume-stats-agg-period]
    25: [local-storage-capacity-isolation]
    26: [topology-manager-policy-options]
    28: [config-dir]
    30: [log-text-info-buffer-size, log-text-split-stream]
    31: [fail-cgroupv1]
  removed:
    24: [cni-bin-dir, cni-cache-dir, cni-conf-dir, docker, docker-endpoint, docker-env-metadata-whitelist, docker-root,
         docker-tls, docker-tls-ca, docker-tls-cert, docker-tls-key, dynamic-config-dir,
         experimental-check-node-capabilities-before-mount, experimental-dockershim-root-directory,
         experimental-logging-sanitization, image-pull-progress-deadline, network-plugin, network-plugin-mtu,
         non-masquerade-cidr, really-crash-for-testing]
    25: [experimental-kernel-memcg-notification]
    26: [add-dir-header, alsologtostderr, log-backtrace-at, log-dir, log-file, log-file-max-size, logtostderr,
         one-output, skip-headers, skip-log-headers, stderrthreshold]
    27: [container-runtime, master-service-namespace]
    30: [azure-container-registry-config]
    31: [iptables-drop-bit, iptables-masquerade-bit, keep-terminated-pod-volumes]
    34: [cloud-config, register-schedulable]
    35: [pod-infra-container-image]
gates:
  complete: [34]
  added:
    23: [APIResponseCompression, APIServerIdentity, APIServerTracing, AllAlpha, AllBeta, AnyVolumeDataSource,
         CPUManagerPolicyAlphaOptions, CPUManagerPolicyBetaOptions, CPUManagerPolicyOptions, CSIMigrationPortworx,
         CSIVolumeHealth, ContainerCheckpoint, CustomCPUCFSQuotaPeriod, ExecProbeTimeout, GracefulNodeShutdown,
         GracefulNodeShutdownBasedOnPodPriority, HPAScaleToZero, HonorPVReclaimPolicy, HostnameOverride, ImageVolume,
         InTreePluginPortworxUnregister, KubeletInUserNamespace, KubeletPodResourcesGet,
         LocalStorageCapacityIsolationFSQuotaMonitoring, LogarithmicScaleDown, MemoryManager, MemoryQoS, NodeSwap,
         OpenAPIEnums, PodAndContainerStatsFromCRI, PodDeletionCost, ProcMountType, QOSReserved,
         RecoverVolumeExpansionFailure, RotateKubeletServerCertificate, SizeMemoryBackedVolumes,
         StatefulSetAutoDeletePVC, StorageVersionAPI, StorageVersionHash, TopologyAwareHints, WatchList, WinDSR,
         WinOverlay]
    24: [ContextualLogging, MaxUnavailableStatefulSet]
    25: [KubeletTracing, LoggingAlphaOptions, LoggingBetaOptions, MatchLabelKeysInPodTopologySpread,
         NodeInclusionPolicyInPodTopologySpread, SELinuxMount, SELinuxMountReadWriteOncePod, UserNamespacesSupport]
    26: [AllowServiceLBStatusOnNonLB, CRDValidationRatcheting, CloudControllerManagerWebhook, ClusterTrustBundle,
         ClusterTrustBundleProjection, ComponentSLIs, ConsistentListFromCache, CronJobsScheduledAnnotation,
         CrossNamespaceVolumeDataSource, DisableNodeKubeProxyVersion, DynamicResourceAllocation, EventedPLEG,
         ImageMaximumGCAge, InPlacePodVerticalScaling, JobBackoffLimitPerIndex, JobPodReplacementPolicy, KMSv1,
         KubeletCgroupDriverFromCRI, KubeletPodResourcesDynamicResources, KubeletSeparateDiskGC, LoadBalancerIPMode,
         MatchLabelKeysInPodAffinity, MultiCIDRServiceAllocator, NFTablesProxyMode, NodeLogQuery, PodIndexLabel,
         PodLifecycleSleepAction, PodReadyToStartContainersCondition, PodSchedulingReadiness, RuntimeClassInImageCriApi,
         SchedulerQueueingHints, SeparateCacheWatchRPC, SeparateTaintEvictionController, ServiceAccountTokenJTI,
         ServiceAccountTokenNodeBinding, ServiceAccountTokenNodeBindingValidation, ServiceAccountTokenPodNodeInfo,
         SidecarContainers, StructuredAuthenticationConfiguration, StructuredAuthorizationConfiguration,
         TopologyManagerPolicyAlphaOptions, TopologyManagerPolicyBetaOptions, TopologyManagerPolicyOptions,
         TranslateStreamCloseWebsocketRequests, UnauthenticatedHTTP2DOSMitigation, UnknownVersionInteroperabilityProxy,
         UserNamespacesPodSecurityStandards, VolumeAttributesClass, WatchFromStorageWithoutResourceVersion,
         WindowsHostNetwork]
    30: [APIServingWithRoutine, CustomResourceFieldSelectors, InformerResourceVersion, JobManagedBy, JobSuccessPolicy,
         MutatingAdmissionPolicy, PortForwardWebsockets, RecursiveReadOnlyMounts, RelaxedEnvironmentVariableValidation,
         RetryGenerateName, ServiceTrafficDistribution, StorageNamespaceIndex, StorageVersionMigrator,
         StrictCostEnforcementForVAP, StrictCostEnforcementForWebhooks, WatchListClient]
    31: [AllowDNSOnlyNodeCSR, AllowInsecureKubeletCertificateSigningRequests, AnonymousAuthConfigurableEndpoints,
         AuthorizeNodeWithSelectors, AuthorizeWithSelectors, ConcurrentWatchObjectDecode, CoordinatedLeaderElection,
         DisableAllocatorDualWrite, ReloadKubeletServerCertificateFile, ResilientWatchCacheInitialization,
         ResourceHealthStatus, SupplementalGroupsPolicy, WatchCacheInitializationPostStartHook]
    32: [AllowOverwriteTerminationGracePeriodSeconds, AllowUnsafeMalformedObjectDeletion, BtreeWatchCache,
         CBORServingAndStorage, ClientsAllowCBOR, ClientsPreferCBOR, ComponentFlagz, ComponentStatusz, DRAAdminAccess,
         DRAResourceClaimDeviceStatus, ExternalServiceAccountTokenSigner, InPlacePodVerticalScalingAllocatedStatus,
         InPlacePodVerticalScalingExclusiveCPUs, KubeletCrashLoopBackOffMax, KubeletFineGrainedAuthz,
         KubeletRegistrationGetOnExistsOnly, OrderedNamespaceDeletion, PodLevelResources,
         PodLifecycleSleepActionAllowZero, PodLogsQuerySplitStreams, RelaxedDNSSearchValidation, RemoteRequestHeaderUID,
         SELinuxChangePolicy, SchedulerAsyncPreemption, ServiceAccountNodeAudienceRestriction, SystemdWatchdog,
         WindowsCPUAndMemoryAffinity, WindowsGracefulNodeShutdown]
    33: [AggregatedDiscoveryRemoveBetaType, AllowParsingUserUIDFromCertAuth, ContainerStopSignals, DRADeviceTaints,
         DRAPartitionableDevices, DRAPrioritizedList, DeclarativeValidation, DeclarativeValidationTakeover,
         DeploymentReplicaSetTerminatingReplicas, DisableCPUQuotaWithExclusiveCPUs, GitRepoVolumeDriver,
         HPAConfigurableTolerance, InOrderInformers, KubeletEnsureSecretPulledImages, KubeletPSI,
         KubeletServiceAccountTokenForCredentialProviders, ListFromCacheSnapshot, MutableCSINodeAllocatableCount,
         PodObservedGenerationTracking, PodTopologyLabelsAdmission, PreferSameTrafficDistribution,
         ReduceDefaultCrashLoopBackOffDecay, SchedulerPopFromBackoffQ, StorageCapacityScoring,
         StreamingCollectionEncodingToJSON, StreamingCollectionEncodingToProtobuf, StrictIPCIDRValidation]
    34: [ClearingNominatedNodeNameAfterBinding, ContainerRestartRules, DRAConsumableCapacity,
         DRADeviceBindingConditions, DRAExtendedResource, DRASchedulerFilterTimeout, DetectCacheInconsistency, EnvFiles,
         InPlacePodVerticalScalingExclusiveMemory, KubeletPodResourcesListUseActivePods,
         MatchLabelKeysInPodTopologySpreadSelectorMerge, NominatedNodeNameForExpectation, PodCertificateRequest,
         PreventStaticPodAPIReferences, ProbeHostPodSecurityStandards, RelaxedServiceNameValidation,
         SchedulerAsyncAPICalls, SizeBasedListCostEstimate, StatefulSetSemanticRevisionComparison,
         StructuredAuthenticationConfigurationEgressSelector, TokenRequestServiceAccountUIDValidation]
  removed:
    23: [BoundServiceAccountTokenVolume, CRIContainerLogRotation, CSIBlockVolume, RotateKubeletClientCertificate,
         SCTPSupport, ServiceTopology, SupportNodePidsLimit, SupportPodPidsLimit, TaintBasedEvictions,
         VolumeSnapshotDataSource]
    24: [HugePageStorageMediumSize, csiMigrationRBD]
    25: [EndpointSlice, EndpointSliceProxying, GenericEphemeralVolume, IPv6DualStack, TTLAfterFinished]
    26: [CSIMigrationOpenStack, CSRDuration, DefaultPodTopologySpread, DynamicKubeletConfig, IndexedJob]
    27: [CSIInlineVolume, CSIMigration, CSIMigrationAWS, CSIMigrationAzureDisk, ControllerManagerLeaderMigration,
         EphemeralContainers, ExpandCSIVolumes, ExpandInUsePersistentVolumes, ExpandPersistentVolumes, IdentifyPodOS,
         LocalStorageCapacityIsolation, NetworkPolicyEndPort]
    28: [CSIMigrationGCE, CSIStorageCapacity, DelegateFSGroupToCSIDriver, DevicePlugins, DisableAcceleratorUsageMetrics,
         EndpointSliceTerminatingCondition, MixedProtocolLBService, NetworkPolicyStatus]
    29: [CSIMigrationvSphere, CronJobTimeZone, DownwardAPIHugePages, GRPCContainerProbe,
         JobMutableNodeSchedulingDirectives, JobTrackingWithFinalizers, KubeletCredentialProviders,
         MultiCIDRRangeAllocator, NonPreemptingPriority, PodAffinityNamespaceSelector, PodHasNetworkCondition,
         PodOverhead, PreferNominatedNode, RetroactiveDefaultStorageClass, ServiceLBNodePortControl,
         ServiceLoadBalancerClass, StatefulSetMinReadySeconds, SuspendJob, UserNamespacesStatelessPodsSupport,
         WindowsHostProcessContainers]
    30: [APISelfSubjectReview, CSIMigrationAzureFile, ExpandedDNSConfig, ExperimentalHostUserNamespaceDefaulting,
         IPTablesOwnershipCleanup, KubeletPodResourcesGetAllocatable, LegacyServiceAccountTokenTracking,
         MinimizeIPTablesRestore, ProxyTerminatingEndpoints, RemoveSelfLink, SecurityContextDeny]
    31: [APIPriorityAndFairness, CSIMigrationRBD, CSINodeExpandSecret, CustomResourceValidationExpressions,
         InTreePluginAWSUnregister, InTreePluginAzureDiskUnregister, InTreePluginAzureFileUnregister,
         InTreePluginGCEUnregister, InTreePluginOpenStackUnregister, InTreePluginRBDUnregister,
         InTreePluginvSphereUnregister, JobReadyPods, ServiceNodePortStaticSubrange, SkipReadOnlyValidationGCE]
    32: [CloudDualStackNodeIPs, DRAControlPlaneController, HPAContainerMetrics, KMSv2, KMSv2KDF,
         LegacyServiceAccountTokenCleanUp, MinDomainsInPodTopologySpread, NewVolumeManagerReconstruction,
         NodeOutOfServiceVolumeDetach, PodHostIPs, ServerSideFieldValidation, StableLoadBalancerNodeSet,
         ZeroLimitedNominalConcurrencyShares]
    33: [APIListChunking, Accelerators, AdmissionWebhookMatchConditions, AggregatedDiscoveryEndpoint, AppArmorFields,
         CSINodeInfo, DisableCloudProviders, DisableKubeletCloudCredentialProviders, EfficientWatchResumption,
         JobPodFailurePolicy, KubeProxyDrainingTerminatingNodes, NodeLease, OpenAPIV3, PDBUnhealthyPodEvictionPolicy,
         PersistentVolumeLastPhaseTransitionTime, SeccompDefault, ServiceInternalTrafficPolicy, VolumeCapacityPriority,
         VolumeSubpath]
    34: [AppArmor, CPUManager, DaemonSetUpdateSurge, DevicePluginCDIDevices, ElasticIndexedJob, KubeletPodResources,
         PodDisruptionConditions, PodPriority, PodSecurity, ProbeTerminationGracePeriod, ReadWriteOncePod,
         RemainingItemCount, RuntimeClass, StartupProbe, StatefulSetStartOrdinal, Sysctls, TokenRequest,
         TopologyManager, ValidatingAdmissionPolicy]
  # From this minor on at the latest, these take only this value.
  locked:
    34:
      "true": [APIServerTracing, AnonymousAuthConfigurableEndpoints, AnyVolumeDataSource, AuthorizeNodeWithSelectors,
               AuthorizeWithSelectors, BtreeWatchCache, CPUManagerPolicyOptions, CRDValidationRatcheting,
               CSIMigrationPortworx, ComponentSLIs, ConsistentListFromCache, CronJobsScheduledAnnotation,
               CustomResourceFieldSelectors, HonorPVReclaimPolicy, JobBackoffLimitPerIndex, JobPodReplacementPolicy,
               JobSuccessPolicy, KubeletCgroupDriverFromCRI, KubeletTracing, LoadBalancerIPMode, LogarithmicScaleDown,
               MatchLabelKeysInPodAffinity, MemoryManager, MultiCIDRServiceAllocator, NFTablesProxyMode,
               NodeInclusionPolicyInPodTopologySpread, NodeSwap, OrderedNamespaceDeletion, PodIndexLabel,
               PodLifecycleSleepAction, PodLifecycleSleepActionAllowZero, PodSchedulingReadiness,
               ProbeHostPodSecurityStandards, RecoverVolumeExpansionFailure, RecursiveReadOnlyMounts,
               RelaxedDNSSearchValidation, RelaxedEnvironmentVariableValidation, ResilientWatchCacheInitialization,
               RetryGenerateName, SchedulerQueueingHints, SeparateTaintEvictionController, ServiceAccountTokenJTI,
               ServiceAccountTokenNodeBinding, ServiceAccountTokenNodeBindingValidation, ServiceAccountTokenPodNodeInfo,
               ServiceTrafficDistribution, SidecarContainers, SizeMemoryBackedVolumes, StatefulSetAutoDeletePVC,
               StreamingCollectionEncodingToJSON, StreamingCollectionEncodingToProtobuf, StrictCostEnforcementForVAP,
               StrictCostEnforcementForWebhooks, StructuredAuthenticationConfiguration,
               StructuredAuthorizationConfiguration, TopologyAwareHints, WinDSR, WinOverlay]
      "false": [WatchFromStorageWithoutResourceVersion]
# What a flag's value must look like: a `pattern` for all of it, or one for each `entry` between its commas.
values:
  - wants: a whole number
    pattern: '[-+]?(\d[\d_]*|0[box][\da-f_]+)'
    flags: [application-metrics-count-limit, event-burst, event-qps,
            eviction-max-pod-grace-period, healthz-port, iptables-drop-bit, iptables-masquerade-bit, kube-api-burst,
            kube-api-qps, max-open-files, max-pods, maximum-dead-containers, maximum-dead-containers-per-container,
            network-plugin-mtu, node-status-max-images, oom-score-adj, pod-max-pids, pods-per-core, port,
            read-only-port, registry-burst, registry-qps, v]
  - {wants: a whole number above 1, pattern: '\+?([2-9]|\d\d+)', flags: [container-log-max-files]}
  - wants: a number from 0 to 100
    pattern: '100|\d\d?'
    flags: [image-gc-high-threshold, image-gc-low-threshold]
  - wants: a time with its unit, such as 90s or 1h30m
    pattern: '[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)'
    flags: [authentication-token-webhook-cache-ttl, authorization-webhook-cache-authorized-ttl,
            authorization-webhook-cache-unauthorized-ttl, cpu-cfs-quota-period, cpu-manager-reconcile-period,
            eviction-pressure-transition-period, file-check-frequency, global-housekeeping-interval,
            housekeeping-interval, http-check-frequency, image-pull-progress-deadline, log-flush-frequency,
            minimum-container-ttl-duration, minimum-image-ttl-duration, node-status-update-frequency,
            runtime-request-timeout, storage-driver-buffer-duration, streaming-connection-idle-timeout, sync-frequency,
            volume-stats-agg-period]
  - wants: true or false
    switch: true
    pattern: '[01tTfF]|true|True|TRUE|false|False|FALSE'
    flags: [anonymous-auth, authentication-token-webhook, cgroups-per-qos, contention-profiling, cpu-cfs-quota,
            enable-controller-attach-detach, enable-debugging-handlers, enable-load-reader, enable-server,
            exit-on-lock-contention, experimental-allocatable-ignore-eviction, fail-cgroupv1, fail-swap-on,
            kernel-memcg-notification, local-storage-capacity-isolation, make-iptables-util-chains,
            protect-kernel-defaults, register-node, rotate-certificates, rotate-server-certificates, runonce,
            seccomp-default, serialize-image-pulls, log-cadvisor-usage, log-json-split-stream, log-text-split-stream,
            storage-driver-secure]
  - wants: a size such as 50Mi
    pattern: '[-+]?[\d.]+([eE]\d+|[KMGTPE]i|[numkMGTPE])?'
    flags: [container-log-max-size]
  - wants: amounts such as cpu=500m,memory=2Gi,ephemeral-storage=10Gi,pid=1000
    entry: '(cpu|memory|ephemeral-storage|pid) *= *[\d.]+([eE]\d+|[KMGTPE]i|[numkMGTPE])?'
    flags: [kube-reserved, system-reserved]
  - wants: thresholds such as memory.available<500Mi,nodefs.available<10%
    entry: '((allocatableM|m)emory\.available|pid\.available|(node|image|container)fs\.(available|inodesFree))
      *< *[\d.]+([eE]\d+|[KMGTPE]i|[numkMGTPE%])?'
    flags: [eviction-hard, eviction-soft]
  - wants: labels such as rack=7,pool=
    entry: '([a-z\d.-]+/)?[^\W_]([\w.-]{0,61}[^\W_])?( *= *([^\W_]([\w.-]{0,61}[^\W_])?)?)?'
    flags: [node-labels]
  - wants: taints such as dedicated=gpu:NoSchedule
    entry: '[\w./-]+(=[\w.-]*)?:(NoSchedule|PreferNoSchedule|NoExecute)'
    flags: [register-with-taints]
  - wants: CPU numbers such as 0,4-7
    entry: '\d+(-\d+)?'
    flags: [reserved-cpus]
  - {wants: none or static, pattern: 'none|static', flags: [cpu-manager-policy]}
  - {wants: None or Static, pattern: 'None|Static', flags: [memory-manager-policy]}
  - {wants: container or pod, pattern: 'container|pod', flags: [topology-manager-scope]}
  - wants: none, best-effort, restricted or single-numa-node
    pattern: none|best-effort|restricted|single-numa-node
    flags: [topology-manager-policy]
  - wants: promiscuous-bridge, hairpin-veth or none
    pattern: promiscuous-bridge|hairpin-veth|none
    flags: [hairpin-mode]
  - {wants: text or json, pattern: 'text|json', flags: [logging-format]}
  - {wants: AlwaysAllow or Webhook, pattern: 'AlwaysAllow|Webhook', flags: [authorization-mode]}

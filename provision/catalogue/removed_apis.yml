# API versions that Kubernetes no longer serves, up to 1.32.
# `minor` is the first release without the version. `instead` is empty where nothing replaces it.
removed:
  - {minor: 16, version: extensions/v1beta1, kinds: [DaemonSet, Deployment, ReplicaSet], instead: apps/v1}
  - {minor: 16, version: extensions/v1beta1, kinds: [NetworkPolicy], instead: networking.k8s.io/v1}
  - {minor: 16, version: extensions/v1beta1, kinds: [PodSecurityPolicy], instead: ""}
  - {minor: 16, version: apps/v1beta1, kinds: [Deployment, StatefulSet, ControllerRevision], instead: apps/v1}
  - minor: 16
    version: apps/v1beta2
    kinds: [DaemonSet, Deployment, ReplicaSet, StatefulSet, ControllerRevision]
    instead: apps/v1
  - minor: 22
    version: admissionregistration.k8s.io/v1beta1
    kinds: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]
    instead: admissionregistration.k8s.io/v1
  - minor: 22
    version: apiextensions.k8s.io/v1beta1
    kinds: [CustomResourceDefinition]
    instead: apiextensions.k8s.io/v1
  - {minor: 22, version: apiregistration.k8s.io/v1beta1, kinds: [APIService], instead: apiregistration.k8s.io/v1}
  - {minor: 22, version: authentication.k8s.io/v1beta1, kinds: [TokenReview], instead: authentication.k8s.io/v1}
  - minor: 22
    version: authorization.k8s.io/v1beta1
    kinds: [LocalSubjectAccessReview, SelfSubjectAccessReview, SelfSubjectRulesReview, SubjectAccessReview]
    instead: authorization.k8s.io/v1
  - minor: 22
    version: certificates.k8s.io/v1beta1
    kinds: [CertificateSigningRequest]
    instead: certificates.k8s.io/v1
  - {minor: 22, version: coordination.k8s.io/v1beta1, kinds: [Lease], instead: coordination.k8s.io/v1}
  - {minor: 22, version: networking.k8s.io/v1beta1, kinds: [Ingress, IngressClass], instead: networking.k8s.io/v1}
  - minor: 22
    version: rbac.authorization.k8s.io/v1beta1
    kinds: [ClusterRole, ClusterRoleBinding, Role, RoleBinding]
    instead: rbac.authorization.k8s.io/v1
  - {minor: 22, version: scheduling.k8s.io/v1beta1, kinds: [PriorityClass], instead: scheduling.k8s.io/v1}
  - minor: 22
    version: storage.k8s.io/v1beta1
    kinds: [CSIDriver, CSINode, StorageClass, VolumeAttachment]
    instead: storage.k8s.io/v1
  - {minor: 22, version: extensions/v1beta1, kinds: [Ingress], instead: networking.k8s.io/v1}
  - {minor: 25, version: policy/v1beta1, kinds: [PodDisruptionBudget], instead: policy/v1}
  - {minor: 25, version: policy/v1beta1, kinds: [PodSecurityPolicy], instead: ""}
  - {minor: 25, version: batch/v1beta1, kinds: [CronJob], instead: batch/v1}
  - {minor: 25, version: discovery.k8s.io/v1beta1, kinds: [EndpointSlice], instead: discovery.k8s.io/v1}
  - {minor: 25, version: events.k8s.io/v1beta1, kinds: [Event], instead: events.k8s.io/v1}
  - {minor: 25, version: node.k8s.io/v1beta1, kinds: [RuntimeClass], instead: node.k8s.io/v1}
  - {minor: 25, version: autoscaling/v2beta1, kinds: [HorizontalPodAutoscaler], instead: autoscaling/v2}
  - {minor: 26, version: autoscaling/v2beta2, kinds: [HorizontalPodAutoscaler], instead: autoscaling/v2}
  - minor: 26
    version: flowcontrol.apiserver.k8s.io/v1beta1
    kinds: [FlowSchema, PriorityLevelConfiguration]
    instead: flowcontrol.apiserver.k8s.io/v1
  - {minor: 27, version: storage.k8s.io/v1beta1, kinds: [CSIStorageCapacity], instead: storage.k8s.io/v1}
  - minor: 29
    version: flowcontrol.apiserver.k8s.io/v1beta2
    kinds: [FlowSchema, PriorityLevelConfiguration]
    instead: flowcontrol.apiserver.k8s.io/v1
  - minor: 32
    version: flowcontrol.apiserver.k8s.io/v1beta3
    kinds: [FlowSchema, PriorityLevelConfiguration]
    instead: flowcontrol.apiserver.k8s.io/v1

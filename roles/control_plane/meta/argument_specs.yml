---
argument_specs:
  main:
    short_description: Found the control plane with kubeadm, unless the node has one
    options:
      control_plane_version: &version
        description: The full Kubernetes version, such as 1.34.3
        type: str
      control_plane_name: &name
        description: The node's name
        type: str
      control_plane_address: &address
        description: The node's IP address in the cluster's network
        type: str
      control_plane_runtime: &runtime
        description: The container runtime
        type: str
        choices: [containerd, docker]
      control_plane_ignore_preflight: &ignore_preflight
        description: kubeadm checks to ignore
        type: list
        elements: str
      control_plane_pod_cidr: &pod_cidr
        description: The pod range
        type: str
      control_plane_service_cidr: &service_cidr
        description: The service range
        type: str
      control_plane_image_repository: &image_repository
        description: Where kubeadm's images are
        type: str
      control_plane_dns_repository: &dns_repository
        description: Where CoreDNS's image is
        type: str
      control_plane_etcd_tag: &etcd_tag
        description: The tag of etcd's image; absent for kubeadm's own choice
        type: str
      control_plane_patches: &patches
        description: The text of each of kubeadm's patches, by its file's name
        type: dict
      control_plane_endpoint: &endpoint
        description: Where members find the API, as host:port; absent for this node's own address
        type: str
      control_plane_api_features: &api_features
        description: The API server's optional features. Each is given only in the releases that need flags for it
        type: list
        elements: str
        choices: [mutating-policies, cri-dockerd-streams]
      control_plane_protections: &protections
        description: Whether the cluster gets encrypted Secrets, an audit log, or both
        type: list
        elements: str
        choices: [encryption, audit]
      control_plane_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          version: {<<: *version, required: true}
          name: {<<: *name, required: true}
          address: {<<: *address, required: true}
          runtime: {<<: *runtime, required: true}
          ignore_preflight: {<<: *ignore_preflight, required: true}
          pod_cidr: {<<: *pod_cidr, required: true}
          service_cidr: {<<: *service_cidr, required: true}
          image_repository: {<<: *image_repository, required: true}
          dns_repository: {<<: *dns_repository, required: true}
          etcd_tag: *etcd_tag
          patches: *patches
          endpoint: *endpoint
          api_features: *api_features
          protections: *protections

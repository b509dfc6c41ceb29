---
argument_specs:
  main:
    short_description: The control plane, founded once
    options:
      control_plane_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          version:
            description: The Kubernetes version
            type: str
            required: true
          name:
            description: The node's name
            type: str
            required: true
          address:
            description: The node's address
            type: str
            required: true
          runtime:
            description: docker or containerd
            type: str
            required: true
          ignore_preflight:
            description: kubeadm checks to ignore
            type: list
            elements: str
            required: true
          pod_cidr:
            description: The pod range
            type: str
            required: true
          service_cidr:
            description: The service range
            type: str
            required: true
          image_repository:
            description: Where kubeadm's images are
            type: str
            required: true
          dns_repository:
            description: Where CoreDNS's image is
            type: str
            required: true
          etcd_tag:
            description: The tag of etcd's image; absent for kubeadm's own choice
            type: str
          patches:
            description: The text of each of kubeadm's patches, by its file's name
            type: dict
          endpoint:
            description: Where members find the API, as host:port; absent for this node's own address
            type: str
          api_features:
            description: The API server's optional features. Each is given only in the releases that need flags for it
            type: list
            elements: str
            choices: [mutating-policies, cri-dockerd-streams]
          protections:
            description: Encrypted Secrets and an audit log. Both, unless you name fewer
            type: list
            elements: str
            choices: [encryption, audit]

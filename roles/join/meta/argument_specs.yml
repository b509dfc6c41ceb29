---
argument_specs:
  main:
    short_description: Join a worker or a further master to the cluster
    description:
      - The token comes from `provision_master`, unless you give `provision_join_line`.
    options:
      join_version: &version
        description: The full Kubernetes version, such as 1.34.3
        type: str
      join_name: &name
        description: The node's name
        type: str
      join_address: &address
        description: The node's IP address in the cluster's network
        type: str
      join_runtime: &runtime
        description: The container runtime
        type: str
        choices: [containerd, docker]
      join_ignore_preflight: &ignore_preflight
        description: kubeadm checks to ignore
        type: list
        elements: str
      join_master: &master
        description: Whether the node joins as a master
        type: bool
      join_patches: &patches
        description: For a master, the text of each of kubeadm's patches by its file's name
        type: dict
      join_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          version: {<<: *version, required: true}
          name: {<<: *name, required: true}
          address: {<<: *address, required: true}
          runtime: {<<: *runtime, required: true}
          ignore_preflight: {<<: *ignore_preflight, required: true}
          master: *master
          patches: *patches
      provision_join_line:
        description: A `kubeadm join` line, for a worker with no master in the inventory
        type: str
        no_log: true
      provision_master:
        description: The host that makes the token. If it is unset, that is the first of the group `masters`
        type: str
      provision_master_wait:
        description: Wait for that host to found the cluster, until no step has run there for this many seconds
        type: int

---
argument_specs:
  main:
    short_description: A worker's or a further master's membership, with a token of its own
    options:
      join_settings:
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
          master:
            description: Whether it joins the control plane
            type: bool
          patches:
            description: For a master, the text of each of kubeadm's patches by its file's name
            type: dict
      provision_join_line:
        description: A `kubeadm join` line, for a worker with no master in the inventory
        type: str
        no_log: true

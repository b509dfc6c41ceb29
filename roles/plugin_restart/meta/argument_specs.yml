---
argument_specs:
  main:
    short_description: Recreate the device plugins' pods after a change of runtime
    options:
      plugin_restart_nodes: &nodes
        description: By Node name, the uids of the pods to delete
        type: dict
      plugin_restart_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      plugin_restart_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      plugin_restart_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          nodes: {<<: *nodes, required: true}
          kubeconfig: *kubeconfig
          kubectl: *kubectl

---
argument_specs:
  main:
    short_description: Uncordon Nodes whose devices are also in use outside Kubernetes
    options:
      shared_devices_nodes: &nodes
        description: By Node name, who holds its devices
        type: dict
      shared_devices_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      shared_devices_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      shared_devices_unlocked: &unlocked
        description: Take no lock on the master, so that runs for different Nodes can share it
        type: bool
      shared_devices_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          nodes: {<<: *nodes, required: true}
          kubeconfig: *kubeconfig
          kubectl: *kubectl
          unlocked: *unlocked
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

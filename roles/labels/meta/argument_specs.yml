---
argument_specs:
  main:
    short_description: Set the labels, taints and annotations of Nodes
    options:
      labels_nodes: &nodes
        description: By Node name, its labels, and optionally its taints, annotations, and who shares its devices
        type: dict
      labels_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      labels_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      labels_unlocked: &unlocked
        description: Take no lock on the master, so that runs for different Nodes can share it
        type: bool
      labels_settings:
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

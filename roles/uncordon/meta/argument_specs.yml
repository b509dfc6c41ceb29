---
argument_specs:
  main:
    short_description: Uncordon the Nodes that the drain role cordoned
    options:
      uncordon_nodes: &nodes
        description: The names of the Nodes
        type: list
        elements: str
      uncordon_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      uncordon_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      uncordon_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          nodes: {<<: *nodes, required: true}
          kubeconfig: *kubeconfig
          kubectl: *kubectl

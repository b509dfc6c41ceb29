---
argument_specs:
  main:
    short_description: Cordon Nodes and evict their pods
    options:
      drain_nodes: &nodes
        description: The names of the Nodes
        type: list
        elements: str
      drain_seconds: &seconds
        description: How long to wait for pods and their disruption budgets
        type: int
      drain_own_workloads: &own_workloads
        description: Workloads whose emptyDir data may go unasked, as patterns of namespace/name
        type: list
        elements: str
      drain_crashing: &crashing
        description: Nodes whose kubelet keeps exiting. Only their pods' grace periods are waited for
        type: list
        elements: str
      drain_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      drain_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      drain_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          nodes: {<<: *nodes, required: true}
          seconds: {<<: *seconds, required: true}
          own_workloads: *own_workloads
          crashing: *crashing
          kubeconfig: *kubeconfig
          kubectl: *kubectl
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

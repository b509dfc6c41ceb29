---
argument_specs:
  main:
    short_description: Cordons Nodes and evicts their pods
    options:
      drain_settings:
        description: What to do
        type: dict
        required: true
        options:
          nodes:
            description: The names of the Nodes
            type: list
            elements: str
            required: true
          seconds:
            description: How long to wait for pods and their disruption budgets
            type: int
            required: true
          own_workloads:
            description: Workloads whose emptyDir data may go unasked, as patterns of namespace/name
            type: list
            elements: str
          kubeconfig:
            description: A kubeconfig on the host, in place of kubeadm's
            type: str
          kubectl:
            description: The path of kubectl on the host
            type: str
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

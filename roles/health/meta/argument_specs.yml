---
argument_specs:
  main:
    short_description: Waits until Nodes are Ready and add-ons run
    options:
      health_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          nodes:
            description: The Nodes to wait for
            type: list
            elements: str
            required: true
          workloads:
            description: DaemonSets and Deployments, as kube-system/name
            type: list
            elements: str
            required: true
          seconds:
            description: How long to wait
            type: int
            required: true
          kubeconfig:
            description: A kubeconfig on the host, in place of kubeadm's
            type: str
          kubectl:
            description: The path of kubectl on the host
            type: str

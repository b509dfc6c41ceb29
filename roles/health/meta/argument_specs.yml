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
            description: DaemonSets and Deployments, as patterns of namespace/name
            type: list
            elements: str
            required: true
          restarted:
            description: The Nodes whose kubelets must first report anew
            type: list
            elements: str
          devices:
            description: The resource that each Node must offer
            type: dict
          schedulers:
            description: Those that must work, of volcano and hami
            type: list
            elements: str
          trial_image:
            description: The image of the pod that tries them
            type: str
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

---
argument_specs:
  main:
    short_description: Lifts the cordon of our own drain
    options:
      uncordon_settings:
        description: What to do
        type: dict
        required: true
        options:
          nodes:
            description: The names of the Nodes
            type: list
            elements: str
            required: true
          kubeconfig:
            description: A kubeconfig on the host, in place of kubeadm's
            type: str
          kubectl:
            description: The path of kubectl on the host
            type: str

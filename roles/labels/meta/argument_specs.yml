---
argument_specs:
  main:
    short_description: Labels on Nodes, and the master's taint
    options:
      labels_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          nodes:
            description: By Node name, its labels, and optionally its taints, annotations, and who shares its devices
            type: dict
            required: true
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

---
argument_specs:
  main:
    short_description: Recreates device plugins' pods after a change of runtime
    options:
      plugin_restart_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          nodes:
            description: By Node name, the uids of the pods to delete
            type: dict
            required: true
          kubeconfig:
            description: A kubeconfig on the host, in place of kubeadm's
            type: str
          kubectl:
            description: The path of kubectl on the host
            type: str

---
argument_specs:
  main:
    short_description: Run your own schedulers beside the default one
    options:
      extra_schedulers_name: &name
        description: The name under which the cluster lists the add-on's objects. Do not change it
        type: str
      extra_schedulers_schedulers: &schedulers
        description: >-
          The schedulers, each with a `name` and an `image`, and any of `command`, `profile`, `extenders` and `rules`
        type: list
        elements: dict
      extra_schedulers_kubernetes: &kubernetes
        description: The cluster's full Kubernetes version, such as 1.34.3
        type: str
      extra_schedulers_patches: &patches
        description: A folder on the controller with your own edits of the objects
        type: str
      extra_schedulers_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      extra_schedulers_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      extra_schedulers_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          name: {<<: *name, required: true}
          schedulers: {<<: *schedulers, required: true}
          kubernetes: {<<: *kubernetes, required: true}
          patches: *patches
          kubeconfig: *kubeconfig
          kubectl: *kubectl
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

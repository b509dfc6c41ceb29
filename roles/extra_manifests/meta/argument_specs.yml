---
argument_specs:
  main:
    short_description: Apply your own manifests, and prune the objects that leave them
    options:
      extra_manifests_name: &name
        description: The name under which the cluster lists the add-on's objects. Do not change it
        type: str
      extra_manifests_paths: &paths
        description: Files and folders on the controller. An empty list removes what they brought
        type: list
        elements: str
      extra_manifests_patches: &patches
        description: A folder on the controller with your own edits of the objects
        type: str
      extra_manifests_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      extra_manifests_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      extra_manifests_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          name: {<<: *name, required: true}
          paths: {<<: *paths, required: true}
          patches: *patches
          kubeconfig: *kubeconfig
          kubectl: *kubectl
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

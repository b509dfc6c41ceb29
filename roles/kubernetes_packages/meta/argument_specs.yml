---
argument_specs:
  main:
    short_description: kubeadm, kubelet and kubectl, pinned and held
    options:
      kubernetes_packages_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          version:
            description: The Kubernetes version
            type: str
            required: true
          source:
            description: The repository, with url and key_url, and for apt its suite
            type: dict
          proxy:
            description: HTTP_PROXY, HTTPS_PROXY and NO_PROXY, without logins
            type: dict
            required: true
          offline:
            description: Whether to install from what bundle_packages has brought
            type: bool
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

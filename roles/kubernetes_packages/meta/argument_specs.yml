---
argument_specs:
  main:
    short_description: Install kubeadm, kubelet and kubectl, and hold them at their version
    options:
      kubernetes_packages_version: &version
        description: The full Kubernetes version, such as 1.34.3
        type: str
      kubernetes_packages_source: &source
        description: >-
          The repository to add, with `url` and `key_url`, and for apt its `suite`. Unset, the node's own sources must
          offer the packages
        type: dict
      kubernetes_packages_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      kubernetes_packages_offline: &offline
        description: Whether to install only from what the `bundle_packages` role has brought
        type: bool
      kubernetes_packages_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          version: {<<: *version, required: true}
          source: *source
          proxy: {<<: *proxy, required: true}
          offline: *offline
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

---
argument_specs:
  main:
    short_description: Install NVIDIA's container toolkit
    options:
      nvidia_toolkit_version: &version
        description: The version to install if the node has no toolkit
        type: str
      nvidia_toolkit_source: &source
        description: >-
          The repository to add, with `url`, `suite` and `key_url`. Unset, the node's own sources must offer the
          packages
        type: dict
      nvidia_toolkit_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      nvidia_toolkit_offline: &offline
        description: Whether to install only from what the `bundle_packages` role has brought
        type: bool
      nvidia_toolkit_settings:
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

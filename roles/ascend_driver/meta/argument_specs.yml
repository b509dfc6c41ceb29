---
argument_specs:
  main:
    short_description: Install Ascend's driver and firmware on a node that has no driver
    options:
      ascend_driver_packages: &packages
        description: >-
          The `driver`, and optionally the `firmware`. Each has a `name`, and either a `path` on the controller or
          `urls` and a `sha256`
        type: dict
      ascend_driver_cache: &cache
        description: The folder in which the controller keeps downloads
        type: str
      ascend_driver_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      ascend_driver_ca_bundle: &ca_bundle
        description: Further certificate authorities to trust for downloads, as PEM text
        type: str
      ascend_driver_bundle: &bundle
        description: The path of an offline bundle on the controller, to use in place of downloads
        type: str
      ascend_driver_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          packages: {<<: *packages, required: true}
          cache: {<<: *cache, required: true}
          proxy: {<<: *proxy, required: true}
          ca_bundle: {<<: *ca_bundle, required: true}
          bundle: *bundle
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

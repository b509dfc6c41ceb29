---
argument_specs:
  main:
    short_description: Build MindCluster's images with Docker
    options:
      ascend_images_runtime: &runtime
        description: The container runtime whose store kubelet reads
        type: str
        choices: [containerd, docker]
      ascend_images_builds: &builds
        description: What to build, each with the `image` to make, the vendor's `zip`, and the `dockerfile` in that zip
        type: list
        elements: dict
      ascend_images_cache: &cache
        description: The folder in which the controller keeps downloads
        type: str
      ascend_images_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      ascend_images_ca_bundle: &ca_bundle
        description: Further certificate authorities to trust for downloads, as PEM text
        type: str
      ascend_images_bundle: &bundle
        description: The path of an offline bundle on the controller, to use in place of downloads
        type: str
      ascend_images_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          runtime: {<<: *runtime, required: true}
          builds: {<<: *builds, required: true}
          cache: {<<: *cache, required: true}
          proxy: {<<: *proxy, required: true}
          ca_bundle: {<<: *ca_bundle, required: true}
          bundle: *bundle
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

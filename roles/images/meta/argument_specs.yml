---
argument_specs:
  main:
    short_description: Put images into the store that kubelet reads
    options:
      images_runtime: &runtime
        description: The container runtime
        type: str
        choices: [containerd, docker]
      images_images: &images
        description: The images, by their full references
        type: list
        elements: str
      images_pull_from: &pull_from
        description: For some of the images, another reference to pull and then tag
        type: dict
      images_registries: &registries
        description: The hosts whose logins kubelet gets from provision_logins
        type: list
        elements: str
      images_bundled: &bundled
        description: For the images that come from a bundle, their names in it
        type: dict
      images_bundle: &bundle
        description: The path of an offline bundle on the controller, to use in place of downloads
        type: str
      images_architecture: &architecture
        description: The node's architecture, amd64 or arm64. Only a bundle needs it
        type: str
      images_cache: &cache
        description: The folder in which the controller keeps what it cuts out of a bundle
        type: str
      images_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          runtime: {<<: *runtime, required: true}
          images: {<<: *images, required: true}
          pull_from: *pull_from
          registries: *registries
          bundled: *bundled
          bundle: *bundle
          architecture: *architecture
          cache: *cache
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

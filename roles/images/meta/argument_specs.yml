---
argument_specs:
  main:
    short_description: Images in kubelet's store
    options:
      images_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          runtime:
            description: docker or containerd
            type: str
            required: true
          images:
            description: Full references
            type: list
            elements: str
            required: true
          pull_from:
            description: For some of those, another reference to pull and then tag
            type: dict
          registries:
            description: The hosts whose logins kubelet gets from provision_logins
            type: list
            elements: str
          bundled:
            description: For those that come from a bundle, their names in it
            type: dict
          bundle:
            description: A bundle on the controller, used in place of downloads; empty for none
            type: str
          architecture:
            description: amd64 or arm64, with a bundle
            type: str
          cache:
            description: Where the controller keeps downloads, with a bundle
            type: str
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

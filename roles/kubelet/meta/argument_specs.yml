---
argument_specs:
  main:
    short_description: kubelet's flags, service and registration
    options:
      kubelet_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          address:
            description: The node's address
            type: str
            required: true
          resolv_conf:
            description: The resolver file for pods
            type: str
            required: true
          root_dir:
            description: kubelet's folder; empty for its default
            type: str
            required: true
          keep_images:
            description: Never delete images, nor evict pods for disk space
            type: bool
            required: true
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

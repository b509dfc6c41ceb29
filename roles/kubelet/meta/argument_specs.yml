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
            description: Never delete images, nor evict pods for disk space. For a shared store with no image guard
            type: bool
            required: true
          guard_images:
            description: Reach Docker through the image guard. Only for 1.23's dockershim
            type: bool
          eviction_hard:
            description: The value of `--eviction-hard`; empty for kubelet's own
            type: str
          filesystems:
            description: A folder on `nodefs` and one on `imagefs`, measured before eviction is turned on again
            type: dict
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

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

---
argument_specs:
  main:
    short_description: The API endpoint, in a member's certificate and kubeconfigs
    options:
      api_address_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          endpoint:
            description: As host:port
            type: str
            required: true
          publishes:
            description: Whether this master also writes it into the cluster's ConfigMaps
            type: bool
            required: true
          version:
            description: The Kubernetes version
            type: str
            required: true
          name:
            description: The node's name
            type: str
            required: true
          address:
            description: The node's address
            type: str
            required: true
          runtime:
            description: docker or containerd
            type: str
            required: true
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

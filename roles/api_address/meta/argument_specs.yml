---
argument_specs:
  main:
    short_description: Point a member's certificate and kubeconfigs at the cluster's API endpoint
    options:
      api_address_endpoint: &endpoint
        description: Where members find the API, as host:port
        type: str
      api_address_publishes: &publishes
        description: Whether this master also writes it into the cluster's ConfigMaps
        type: bool
      api_address_version: &version
        description: The full Kubernetes version, such as 1.34.3
        type: str
      api_address_name: &name
        description: The node's name
        type: str
      api_address_address: &address
        description: The node's IP address in the cluster's network
        type: str
      api_address_runtime: &runtime
        description: The container runtime
        type: str
        choices: [containerd, docker]
      api_address_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          endpoint: {<<: *endpoint, required: true}
          publishes: {<<: *publishes, required: true}
          version: {<<: *version, required: true}
          name: {<<: *name, required: true}
          address: {<<: *address, required: true}
          runtime: {<<: *runtime, required: true}
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

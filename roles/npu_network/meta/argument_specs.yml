---
argument_specs:
  main:
    short_description: Give the NPUs' own network ports their addresses
    options:
      npu_network_ports: &ports
        description: By device number, an address with its prefix, and a gateway that may be empty
        type: dict
      npu_network_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          ports: {<<: *ports, required: true}
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

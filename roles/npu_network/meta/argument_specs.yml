---
argument_specs:
  main:
    short_description: Addresses of the NPUs' own network ports
    options:
      npu_network_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          ports:
            description: By device number, an address with its prefix, and a gateway that may be empty
            type: dict
            required: true
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

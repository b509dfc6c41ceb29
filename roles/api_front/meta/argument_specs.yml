---
argument_specs:
  main:
    short_description: HAProxy on every node, or keepalived on the masters
    options:
      api_front_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          masters:
            description: The addresses that HAProxy leads to; empty for no HAProxy
            type: list
            elements: str
            required: true
          floating:
            description: The address that keepalived moves; absent for no keepalived
            type: str
          address:
            description: The node's address, with `floating`
            type: str
          interface:
            description: The link that gets it, with `floating`
            type: str
          python:
            description: The Python that runs keepalived's check, with `floating`
            type: str
          proxy:
            description: HTTP_PROXY, HTTPS_PROXY and NO_PROXY, without logins
            type: dict
            required: true
          offline:
            description: Whether to install from what bundle_packages has brought
            type: bool
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

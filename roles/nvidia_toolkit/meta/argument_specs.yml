---
argument_specs:
  main:
    short_description: NVIDIA's container toolkit
    options:
      nvidia_toolkit_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          version:
            description: What to install when there is none
            type: str
            required: true
          source:
            description: The repository's url, suite and key_url
            type: dict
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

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
            required: true
          proxy:
            description: HTTP_PROXY, HTTPS_PROXY and NO_PROXY, without logins
            type: dict
            required: true
      provision_logins:
        description: Whole proxy URLs with their logins, by variable name
        type: dict
        no_log: true

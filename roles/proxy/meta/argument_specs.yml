---
argument_specs:
  main:
    short_description: The proxy of the daemon that pulls images
    options:
      proxy_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          daemon:
            description: docker or containerd
            type: str
            required: true
          proxy:
            description: HTTP_PROXY, HTTPS_PROXY and NO_PROXY, without logins
            type: dict
            required: true
          ca_checksum:
            description: Changes when the site's authorities do, which restarts the daemon
            type: str
            required: true
          direct:
            description: The hosts that NO_PROXY lists because the proxy did not reach them
            type: list
            elements: str
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

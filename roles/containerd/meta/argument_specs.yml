---
argument_specs:
  main:
    short_description: containerd, installed or adopted
    options:
      containerd_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          packages:
            description: What to install when the runtime is absent
            type: list
            elements: str
            required: true
          mirrors:
            description: Mirrors of Docker Hub
            type: list
            elements: str
            required: true
          insecure:
            description: Registries that may use plain HTTP or an unverified certificate
            type: list
            elements: str
            required: true
          data_root:
            description: Where a newly installed runtime keeps its data; empty for its default
            type: str
            required: true
          accelerator:
            description: >-
              The name and path of the vendor's runtime to make the default; empty for none. With `guard: true`, pods
              get only the devices that they were given
            type: dict
          proxy:
            description: HTTP_PROXY, HTTPS_PROXY and NO_PROXY, without logins
            type: dict
            required: true
          pause_image:
            description: The sandbox image
            type: str
            required: true
          offline:
            description: Whether to install from what bundle_packages has brought
            type: bool
          source:
            description: A repository to add for those packages, with url and key_url
            type: dict
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

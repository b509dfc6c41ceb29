---
argument_specs:
  main:
    short_description: Swap off, kernel modules, sysctls and certificate authorities
    options:
      host_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          ca_bundle:
            description: Certificates to trust, as PEM text; empty for none
            type: str
            required: true

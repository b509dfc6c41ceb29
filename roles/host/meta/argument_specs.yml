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
          selinux:
            description: permissive, or keep to leave SELinux as it is
            type: str
          inotify:
            description: Raise the limits on inotify watches and instances, as jobs on accelerators need
            type: bool
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

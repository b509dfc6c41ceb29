---
argument_specs:
  main:
    short_description: Restarts pods from before the device guard that hold more than they were given
    options:
      ungiven_devices_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          runtime:
            description: What kubelet runs its pods with
            type: str
            choices: [containerd, docker]
            required: true
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

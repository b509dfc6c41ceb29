---
argument_specs:
  main:
    short_description: Restart the pods that hold devices which they were not given
    options:
      ungiven_devices_runtime: &runtime
        description: What kubelet runs its pods with
        type: str
        choices: [containerd, docker]
      ungiven_devices_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          runtime: {<<: *runtime, required: true}
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

---
argument_specs:
  main:
    short_description: Optional features, on the API server of a master that runs already
    options:
      api_server_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          version:
            description: The Kubernetes version
            type: str
            required: true
          features:
            description: Each is given only in the releases that need flags for it. None is ever taken away
            type: list
            elements: str
            choices: [mutating-policies, cri-dockerd-streams]
            required: true
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

---
argument_specs:
  main:
    short_description: Optional features, encryption and the audit log, on the API server of a master that runs already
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
          audit:
            description: Keep an audit log, unless the server has one of the site's
            type: bool
          encryption:
            description: >-
              The stage of encrypting Secrets. Every master must have taken one before any takes the next
            type: str
            choices: [read, write, rewrite]
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

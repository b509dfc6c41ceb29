---
argument_specs:
  main:
    short_description: Give a running API server optional features, encrypted Secrets and an audit log
    options:
      api_server_version: &version
        description: The full Kubernetes version, such as 1.34.3
        type: str
      api_server_features: &features
        description: >-
          The optional features to turn on. Each gets flags only in the releases that need them, and none is ever turned
          off
        type: list
        elements: str
        choices: [mutating-policies, cri-dockerd-streams]
      api_server_audit: &audit
        description: Keep an audit log, unless the server has one of the site's
        type: bool
      api_server_encryption: &encryption
        description: The stage of encrypting Secrets. Every master must have taken one before any takes the next
        type: str
        choices: [read, write, rewrite]
      api_server_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          version: {<<: *version, required: true}
          features: {<<: *features, required: true}
          audit: *audit
          encryption: *encryption
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

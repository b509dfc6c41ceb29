---
argument_specs:
  main:
    short_description: The user's own schedulers
    options:
      extra_schedulers_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          name:
            description: The add-on's name in its ledger
            type: str
            required: true
          schedulers:
            description: Each with a name and an image, and any of command, profile, extenders and rules
            type: list
            elements: dict
            required: true
          kubernetes:
            description: The cluster's version
            type: str
            required: true
          patches:
            description: A folder of the site's edits on the controller; empty for none
            type: str
          kubeconfig:
            description: A kubeconfig on the host, in place of kubeadm's
            type: str
          kubectl:
            description: The path of kubectl on the host
            type: str
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

---
argument_specs:
  main:
    short_description: The cluster's ports in an active ufw or firewalld
    options:
      firewall_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          interface:
            description: The link that faces the other nodes
            type: str
            required: true
          peers:
            description: The nodes' subnets
            type: list
            elements: str
            required: true
          pod_cidr:
            description: The pod range
            type: str
            required: true
          public_ports:
            description: TCP ports to open to everyone
            type: list
            elements: int
            required: true
          ports:
            description: TCP ports to open to the peers
            type: list
            elements: int
            required: true
          vrrp:
            description: Whether keepalived's announcements from the peers may come in
            type: bool
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

---
argument_specs:
  main:
    short_description: Open the cluster's ports in ufw or firewalld, where one is active
    options:
      firewall_interface: &interface
        description: The link that faces the other nodes
        type: str
      firewall_peers: &peers
        description: The nodes' subnets
        type: list
        elements: str
      firewall_pod_cidr: &pod_cidr
        description: The pod range
        type: str
      firewall_public_ports: &public_ports
        description: TCP ports to open to everyone
        type: list
        elements: int
      firewall_ports: &ports
        description: TCP ports to open to the peers
        type: list
        elements: int
      firewall_udp_ports: &udp_ports
        description: UDP ports to open to the peers
        type: list
        elements: int
      firewall_vrrp: &vrrp
        description: Whether keepalived's announcements from the peers may come in
        type: bool
      firewall_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          interface: {<<: *interface, required: true}
          peers: {<<: *peers, required: true}
          pod_cidr: {<<: *pod_cidr, required: true}
          public_ports: {<<: *public_ports, required: true}
          ports: {<<: *ports, required: true}
          udp_ports: *udp_ports
          vrrp: *vrrp
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

---
argument_specs:
  main:
    short_description: Run HAProxy on a node, or keepalived on a master, in front of the API servers
    options:
      api_front_masters: &masters
        description: The addresses that HAProxy leads to; empty for no HAProxy
        type: list
        elements: str
      api_front_floating: &floating
        description: The address that keepalived moves; absent for no keepalived
        type: str
      api_front_address: &address
        description: The node's own address. `floating` needs it
        type: str
      api_front_interface: &interface
        description: The link that gets the floating address. `floating` needs it
        type: str
      api_front_python: &python
        description: The Python that runs keepalived's check. `floating` needs it
        type: str
      api_front_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      api_front_offline: &offline
        description: Whether to install only from what the `bundle_packages` role has brought
        type: bool
      api_front_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        required_by: {floating: [address, interface, python]}
        options:
          masters: {<<: *masters, required: true}
          floating: *floating
          address: *address
          interface: *interface
          python: *python
          proxy: {<<: *proxy, required: true}
          offline: *offline
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

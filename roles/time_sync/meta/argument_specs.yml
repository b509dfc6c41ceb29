---
argument_specs:
  main:
    short_description: Run chrony on a node whose clock nothing keeps right
    description:
      - A node with working time sync is left alone. The clock is only slewed, unless the consent `clock-step` is given.
    options:
      time_sync_servers: &servers
        description: The time servers to ask
        type: list
        elements: str
      time_sync_pool: &pool
        description: Whether to ask the public pool too
        type: bool
      time_sync_clients: &clients
        description: The networks that may ask this node, which then serves its own clock while it has no source
        type: list
        elements: str
      time_sync_stratum: &stratum
        description: The stratum at which it serves its own clock, from 1 to 15. Clients prefer a lower one
        type: int
      time_sync_joining: &joining
        description: Whether the node is about to get certificates. If its clock proves far off, it is then stepped first
        type: bool
      time_sync_step: &step
        description: Whether to wait for a source, and step the clock if it is more than 10 seconds off
        type: bool
      time_sync_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      time_sync_offline: &offline
        description: Whether to install only from what the `bundle_packages` role has brought
        type: bool
      time_sync_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          servers: {<<: *servers, required: true}
          pool: *pool
          clients: *clients
          stratum: *stratum
          joining: *joining
          step: *step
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

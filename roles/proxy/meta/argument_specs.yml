---
argument_specs:
  main:
    short_description: Give Docker or containerd a proxy for its pulls
    description:
      - >-
        This role only writes a systemd drop-in. Run the `docker` or `containerd` role after it, which restarts the
        daemon if it has not loaded the drop-in yet.
    options:
      proxy_daemon: &daemon
        description: The container runtime
        type: str
        choices: [containerd, docker]
      proxy_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      proxy_ca_checksum: &ca_checksum
        description: >-
          A checksum of the site's certificate authorities. A daemon reads them once, so a new checksum makes it restart
        type: str
      proxy_direct: &direct
        description: The hosts that NO_PROXY lists because the proxy did not reach them
        type: list
        elements: str
      proxy_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          daemon: {<<: *daemon, required: true}
          proxy: {<<: *proxy, required: true}
          ca_checksum: {<<: *ca_checksum, required: true}
          direct: *direct
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

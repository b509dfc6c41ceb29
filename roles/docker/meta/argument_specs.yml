---
argument_specs:
  main:
    short_description: Install or adopt Docker, and merge our settings into daemon.json
    description:
      - Other people's keys in daemon.json stay. A restart that would stop containers waits for `provision_consent`.
    options:
      docker_packages: &packages
        description: The packages to install if the runtime is absent. Empty for the usual ones of the node's system
        type: list
        elements: str
      docker_mirrors: &mirrors
        description: Mirrors of Docker Hub
        type: list
        elements: str
      docker_insecure: &insecure
        description: Registries that may use plain HTTP or an unverified certificate
        type: list
        elements: str
      docker_data_root: &data_root
        description: Where a newly installed runtime keeps its data; empty for its default
        type: str
      docker_accelerator: &accelerator
        description: >-
          The name and path of the vendor's runtime to make the default; empty for none. With `guard: true`, pods get
          only the devices that they were given
        type: dict
      docker_dockershim: &dockershim
        description: Whether kubelet 1.23 talks to Docker itself, which then must accept an old API version
        type: bool
      docker_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      docker_offline: &offline
        description: Whether to install only from what the `bundle_packages` role has brought
        type: bool
      docker_source: &source
        description: A repository to add for those packages, with `url` and `key_url`
        type: dict
      docker_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          packages: {<<: *packages, required: true}
          mirrors: {<<: *mirrors, required: true}
          insecure: {<<: *insecure, required: true}
          data_root: {<<: *data_root, required: true}
          accelerator: *accelerator
          dockershim: *dockershim
          proxy: {<<: *proxy, required: true}
          offline: *offline
          source: *source
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

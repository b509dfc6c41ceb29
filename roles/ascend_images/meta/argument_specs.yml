---
argument_specs:
  main:
    short_description: MindCluster's images, built with Docker
    options:
      ascend_images_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          runtime:
            description: Whose store kubelet reads, docker or containerd
            type: str
            required: true
          builds:
            description: Each with an image, a zip, and the dockerfile in it
            type: list
            elements: dict
            required: true
          cache:
            description: Where the controller keeps downloads
            type: str
            required: true
          proxy:
            description: HTTP_PROXY, HTTPS_PROXY and NO_PROXY, without logins
            type: dict
            required: true
          ca_bundle:
            description: Further certificates to trust for the download
            type: str
            required: true
          bundle:
            description: A bundle on the controller, used in place of downloads; empty for none
            type: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

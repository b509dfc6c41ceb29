---
argument_specs:
  main:
    short_description: cri-dockerd, installed or adopted
    options:
      cri_dockerd_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          archive:
            description: Its release's name, and a path on the controller or urls and a sha256
            type: dict
            required: true
          pause_image:
            description: The image of each pod's sandbox
            type: str
            required: true
          guard_images:
            description: Reach Docker through the image guard, so that kubelet deletes only the images that it pulled
            type: bool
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

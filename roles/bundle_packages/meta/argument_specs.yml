---
argument_specs:
  main:
    short_description: The packages that a node lacks, from a bundle
    options:
      bundle_packages_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          packages:
            description: Each name's upstream version, or an empty one for any
            type: dict
            required: true
          bundle:
            description: A bundle on the controller
            type: str
            required: true
          platform:
            description: The node's, such as debian-12/amd64
            type: str
            required: true
          cache:
            description: Where the controller keeps downloads
            type: str
            required: true

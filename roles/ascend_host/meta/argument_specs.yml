---
argument_specs:
  main:
    short_description: MindCluster's account and log folders
    options:
      ascend_host_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          logs:
            description: The uid of each folder under /var/log/mindx-dl
            type: dict
            required: true

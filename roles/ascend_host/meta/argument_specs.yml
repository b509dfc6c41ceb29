---
argument_specs:
  main:
    short_description: Create MindCluster's account and log folders
    options:
      ascend_host_logs: &logs
        description: The uid of each folder under /var/log/mindx-dl
        type: dict
      ascend_host_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          logs: {<<: *logs, required: true}

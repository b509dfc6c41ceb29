---
argument_specs:
  main:
    short_description: A provisioner of volumes and its class
    options:
      storage_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          name:
            description: The add-on's name in its ledger
            type: str
            required: true
          kind:
            description: The provisioner
            type: str
            choices: [none, local-path, nfs]
            required: true
          manifests:
            description: Each a path on the controller, or urls and a sha256. None removes it
            type: list
            elements: dict
            required: true
          images:
            description: References, by the last part of each image's name
            type: dict
            required: true
          class:
            description: Whether its class is the default, is not, or is left to someone else
            type: str
            choices: [default, plain, none]
            required: true
          keep:
            description: Patterns of our objects that stay though they are no longer wanted
            type: list
            elements: str
          path:
            description: The folder of local-path's volumes on the nodes
            type: str
          server:
            description: The NFS server
            type: str
          share:
            description: Its exported folder
            type: str
          kubelet_dir:
            description: kubelet's folder on every node; empty for the usual one
            type: str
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
          patches:
            description: A folder of the site's edits on the controller; empty for none
            type: str
          kubeconfig:
            description: A kubeconfig on the host, in place of kubeadm's
            type: str
          kubectl:
            description: The path of kubectl on the host
            type: str
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

---
argument_specs:
  main:
    short_description: Calico, from its real manifest
    options:
      calico_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          name:
            description: The add-on's name in its ledger
            type: str
            required: true
          manifest:
            description: A path on the controller, or urls and a sha256
            type: dict
            required: true
          images:
            description: References for cni, node and kube-controllers
            type: dict
            required: true
          pod_cidr:
            description: The first IP pool
            type: str
            required: true
          autodetection:
            description: Calico's IP_AUTODETECTION_METHOD
            type: str
            required: true
          mtu:
            description: The pods' MTU; 0 lets Calico detect it
            type: int
            required: true
          patches:
            description: A folder of the site's edits on the controller; empty for none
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
          kubeconfig:
            description: A kubeconfig on the host, in place of kubeadm's
            type: str
          kubectl:
            description: The path of kubectl on the host
            type: str
          bundle:
            description: A bundle on the controller, used in place of downloads; empty for none
            type: str
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

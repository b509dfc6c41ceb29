---
argument_specs:
  main:
    short_description: Ascend's device plugin and MindCluster's other components
    options:
      mindcluster_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          name:
            description: The add-on's name in its ledger
            type: str
            required: true
          manifests:
            description: Each a path on the controller, or urls and a sha256, and in a zip its member. None removes it
            type: list
            elements: dict
            required: true
          images:
            description: References, by the last part of each image's name
            type: dict
            required: true
          small:
            description: Whether to lower the requests
            type: bool
            required: true
          runtime:
            description: That of the NPU nodes, docker or containerd
            type: str
            required: true
          kubelet_dir:
            description: kubelet's folder on them; empty for its default
            type: str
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
          cri_dockerd:
            description: Whether kubelet reaches Docker through cri-dockerd
            type: bool
          admission:
            description: >-
              Admission policies for pods that ask for NPUs, from Kubernetes 1.30: the kinds of `servers`, whether to
              `complete` a plain pod, and the text of a `refusal`
            type: dict
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

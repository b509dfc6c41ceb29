---
argument_specs:
  main:
    short_description: Install Calico from its upstream manifest
    options:
      calico_name: &name
        description: The name under which the cluster lists the add-on's objects. Do not change it
        type: str
      calico_manifest: &manifest
        description: Calico's manifest, with a `path` on the controller or `urls` and a `sha256`
        type: dict
      calico_images: &images
        description: Images to use in place of the manifest's, for `cni`, `node`, `kube-controllers` and `typha`
        type: dict
      calico_pod_cidr: &pod_cidr
        description: The pod range, which becomes Calico's first IP pool
        type: str
      calico_autodetection: &autodetection
        description: Calico's IP_AUTODETECTION_METHOD
        type: str
      calico_mtu: &mtu
        description: The pods' MTU; 0 lets Calico detect it
        type: int
      calico_typha_replicas: &typha_replicas
        description: How many copies of Typha run. It needs calico-typha.yaml as the manifest, and TCP port 5473 open
        type: int
      calico_routes: &routes
        description: >-
          From whom nodes learn their routes. Any but `mesh` peers them with the Nodes that have the label
          provision.cluster/route-reflector, and `reflectors` also switches the mesh off
        type: str
        choices: [mesh, both, reflectors]
      calico_patches: &patches
        description: A folder on the controller with your own edits of the objects
        type: str
      calico_cache: &cache
        description: The folder in which the controller keeps downloads
        type: str
      calico_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      calico_ca_bundle: &ca_bundle
        description: Further certificate authorities to trust for downloads, as PEM text
        type: str
      calico_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      calico_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      calico_bundle: &bundle
        description: The path of an offline bundle on the controller, to use in place of downloads
        type: str
      calico_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          name: {<<: *name, required: true}
          manifest: {<<: *manifest, required: true}
          images: {<<: *images, required: true}
          pod_cidr: {<<: *pod_cidr, required: true}
          autodetection: {<<: *autodetection, required: true}
          mtu: {<<: *mtu, required: true}
          typha_replicas: *typha_replicas
          routes: *routes
          patches: *patches
          cache: {<<: *cache, required: true}
          proxy: {<<: *proxy, required: true}
          ca_bundle: {<<: *ca_bundle, required: true}
          kubeconfig: *kubeconfig
          kubectl: *kubectl
          bundle: *bundle
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

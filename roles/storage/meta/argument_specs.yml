---
argument_specs:
  main:
    short_description: Install a provisioner of volumes, and its StorageClass
    options:
      storage_name: &name
        description: The name under which the cluster lists the add-on's objects. Do not change it
        type: str
      storage_kind: &kind
        description: The provisioner
        type: str
        choices: [none, local-path, nfs]
      storage_manifests: &manifests
        description: >-
          The manifests, each with a `path` on the controller or `urls` and a `sha256`. An empty list removes the add-on
        type: list
        elements: dict
      storage_images: &images
        description: Images to use in place of the manifest's, by the last part of each one's name
        type: dict
      storage_class: &class
        description: Whether the StorageClass is the cluster's default, a plain one, or left to someone else to make
        type: str
        choices: [default, plain, none]
      storage_keep: &keep
        description: Patterns of our objects that stay though they are no longer wanted
        type: list
        elements: str
      storage_path: &path
        description: The folder of local-path's volumes on the nodes
        type: str
      storage_server: &server
        description: The NFS server
        type: str
      storage_share: &share
        description: The folder that the NFS server exports
        type: str
      storage_kubelet_dir: &kubelet_dir
        description: kubelet's folder on every node; empty for the usual one
        type: str
      storage_cache: &cache
        description: The folder in which the controller keeps downloads
        type: str
      storage_proxy: &proxy
        description: The variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A URL's login goes in `provision_logins`
        type: dict
      storage_ca_bundle: &ca_bundle
        description: Further certificate authorities to trust for downloads, as PEM text
        type: str
      storage_bundle: &bundle
        description: The path of an offline bundle on the controller, to use in place of downloads
        type: str
      storage_patches: &patches
        description: A folder on the controller with your own edits of the objects
        type: str
      storage_kubeconfig: &kubeconfig
        description: The path of a kubeconfig on the node, to use in place of kubeadm's
        type: str
      storage_kubectl: &kubectl
        description: The path of kubectl on the node
        type: str
      storage_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        required_if:
          - [kind, nfs, [server, share]]
          - [kind, local-path, [path]]
        options:
          name: {<<: *name, required: true}
          kind: {<<: *kind, required: true}
          manifests: {<<: *manifests, required: true}
          images: {<<: *images, required: true}
          class: {<<: *class, required: true}
          keep: *keep
          path: *path
          server: *server
          share: *share
          kubelet_dir: *kubelet_dir
          cache: {<<: *cache, required: true}
          proxy: {<<: *proxy, required: true}
          ca_bundle: {<<: *ca_bundle, required: true}
          bundle: *bundle
          patches: *patches
          kubeconfig: *kubeconfig
          kubectl: *kubectl
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
      provision_logins:
        description: Whole URLs with their logins, by proxy variable or registry
        type: dict
        no_log: true

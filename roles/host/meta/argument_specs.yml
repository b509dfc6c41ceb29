---
argument_specs:
  main:
    short_description: Turn swap off, and set kernel modules, sysctls and certificate authorities
    description:
      - Swap goes off at once and stays off after a reboot, because kubelet does not start with it.
    options:
      host_ca_bundle: &ca_bundle
        description: Certificates to trust, as PEM text; empty for none
        type: str
      host_selinux: &selinux
        description: >-
          Whether to make SELinux permissive, as kubeadm's manual asks, or to leave it. The first needs the consent
          `selinux`
        type: str
        choices: [keep, permissive]
      host_inotify: &inotify
        description: Raise the limits on inotify watches and instances, as jobs on accelerators need
        type: bool
      host_neighbours: &neighbours
        description: Raise the limits of the kernel's neighbour table, as a cluster of more than 250 nodes needs
        type: bool
      host_settings:
        description: All of the above as one mapping, without the prefix. If it is set, they are not read
        type: dict
        options:
          ca_bundle: {<<: *ca_bundle, required: true}
          selinux: *selinux
          inotify: *inotify
          neighbours: *neighbours
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str

---
# Generated from provision/features: python -m provision.output.playbooks
# Every node goes at its own pace, so workers are prepared while the master initialises. A free fork always goes
# to the first host that can use it, so the master never waits for one. A `throttle` in this play would undo that.
- name: Prepare the nodes, found the cluster and join the workers
  hosts: "{{ provision_hosts | default('all') }}"
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  strategy: host_pinned  # noqa: run-once[play]
  roles:
    - role: provision.cluster.host
      tags: [host]
      when: "'host' in provision_roles"
    - role: provision.cluster.firewall
      tags: [firewall]
      when: "'firewall' in provision_roles"
    - role: provision.cluster.bundle_packages
      tags: [bundle_packages]
      when: "'bundle_packages' in provision_roles"
    - role: provision.cluster.time_sync
      tags: [time_sync]
      when: "'time_sync' in provision_roles"
    - role: provision.cluster.ascend_driver
      tags: [ascend_driver]
      when: "'ascend_driver' in provision_roles"
    - role: provision.cluster.nvidia_driver
      tags: [nvidia_driver]
      when: "'nvidia_driver' in provision_roles"
    - role: provision.cluster.ascend_runtime
      tags: [ascend_runtime]
      when: "'ascend_runtime' in provision_roles"
    - role: provision.cluster.nvidia_toolkit
      tags: [nvidia_toolkit]
      when: "'nvidia_toolkit' in provision_roles"
    - role: provision.cluster.nvidia_mig
      tags: [nvidia_mig]
      when: "'nvidia_mig' in provision_roles"
    - role: provision.cluster.npu_network
      tags: [npu_network]
      when: "'npu_network' in provision_roles"
    - role: provision.cluster.rdma
      tags: [rdma]
      when: "'rdma' in provision_roles"
    - role: provision.cluster.ascend_host
      tags: [ascend_host]
      when: "'ascend_host' in provision_roles"
    - role: provision.cluster.proxy
      tags: [proxy]
      when: "'proxy' in provision_roles"
    - role: provision.cluster.docker
      tags: [docker]
      when: "'docker' in provision_roles"
    - role: provision.cluster.containerd
      tags: [containerd]
      when: "'containerd' in provision_roles"
    - role: provision.cluster.cri_dockerd
      tags: [cri_dockerd]
      when: "'cri_dockerd' in provision_roles"
    - role: provision.cluster.api_front
      tags: [api_front]
      when: "'api_front' in provision_roles"
    - role: provision.cluster.kubernetes_packages
      tags: [kubernetes_packages]
      when: "'kubernetes_packages' in provision_roles"
    - role: provision.cluster.kubelet
      tags: [kubelet]
      when: "'kubelet' in provision_roles"
    - role: provision.cluster.ungiven_devices
      tags: [ungiven_devices]
      when: "'ungiven_devices' in provision_roles"
    - role: provision.cluster.images
      tags: [images]
      when: "'images' in provision_roles"
    - role: provision.cluster.ascend_images
      tags: [ascend_images]
      when: "'ascend_images' in provision_roles"
    - role: provision.cluster.control_plane
      tags: [control_plane]
      when: "'control_plane' in provision_roles"
    - role: provision.cluster.calico
      tags: [calico]
      when: "'calico' in provision_roles"
    # A worker waits for the cluster to be founded, but not for a slower worker.
    - role: provision.cluster.join
      tags: [join]
      vars: {join_early: true}
      when: "'join' in provision_roles and 'masters' not in group_names and provision_joins_at_once | default(false)"

# Side by side: the endpoint may lead to any master, and each waits until that one's certificate names it.
- name: Move the API endpoint on the masters
  hosts: "{{ provision_hosts | default('all') }}:&masters"
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  roles:
    - role: provision.cluster.api_address
      tags: [api_address]
      when: "'api_address' in provision_roles"

- name: Restart API servers and join further masters, one at a time
  hosts: "{{ provision_hosts | default('all') }}:&masters"
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  throttle: 1
  roles:
    - role: provision.cluster.api_server
      tags: [api_server]
      when: "'api_server' in provision_roles"
    - role: provision.cluster.join
      tags: [join]
      when: "'join' in provision_roles"

- name: Move the workers' API endpoint, join those that are left, and schedule the masters' upkeep
  hosts: "{{ provision_hosts | default('all') }}"
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  strategy: host_pinned  # noqa: run-once[play]
  roles:
    - role: provision.cluster.api_address
      tags: [api_address]
      when: "'api_address' in provision_roles and 'masters' not in group_names"
    - role: provision.cluster.join
      tags: [join]
      when: "'join' in provision_roles and 'masters' not in group_names
        and (join_put_off is defined or not provision_joins_at_once | default(false))"
    - role: provision.cluster.upkeep
      tags: [upkeep]
      when: "'upkeep' in provision_roles"

---
# Generated from provision/features: python -m provision.output.playbooks
- name: Label the Nodes, add the add-ons and wait for the cluster
  hosts: all
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  roles:
    - role: provision.cluster.drain
      tags: [drain]
      when: "'drain' in provision_roles"
    - role: provision.cluster.uncordon
      tags: [uncordon]
      when: "'uncordon' in provision_roles"
    - role: provision.cluster.marks
      tags: [marks]
      when: "'marks' in provision_roles"
    - role: provision.cluster.labels
      tags: [labels]
      when: "'labels' in provision_roles"
    - role: provision.cluster.shared_devices
      tags: [shared_devices]
      when: "'shared_devices' in provision_roles"
    - role: provision.cluster.plugin_restart
      tags: [plugin_restart]
      when: "'plugin_restart' in provision_roles"
    - role: provision.cluster.volcano
      tags: [volcano]
      when: "'volcano' in provision_roles"
    - role: provision.cluster.rdma_plugin
      tags: [rdma_plugin]
      when: "'rdma_plugin' in provision_roles"
    - role: provision.cluster.mindcluster
      tags: [mindcluster]
      when: "'mindcluster' in provision_roles"
    - role: provision.cluster.gpu_plugin
      tags: [gpu_plugin]
      when: "'gpu_plugin' in provision_roles"
    - role: provision.cluster.dcgm_exporter
      tags: [dcgm_exporter]
      when: "'dcgm_exporter' in provision_roles"
    - role: provision.cluster.storage
      tags: [storage]
      when: "'storage' in provision_roles"
    - role: provision.cluster.metrics_server
      tags: [metrics_server]
      when: "'metrics_server' in provision_roles"
    - role: provision.cluster.extra_schedulers
      tags: [extra_schedulers]
      when: "'extra_schedulers' in provision_roles"
    - role: provision.cluster.extra_manifests
      tags: [extra_manifests]
      when: "'extra_manifests' in provision_roles"
    - role: provision.cluster.health
      tags: [health]
      when: "'health' in provision_roles"

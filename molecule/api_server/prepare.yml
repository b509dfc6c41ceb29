---
- name: Found a control plane with no optional feature and no protection
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  roles:
    - provision.cluster.host
    - provision.cluster.containerd
    - provision.cluster.kubernetes_packages
    - provision.cluster.kubelet
    - role: provision.cluster.control_plane
      control_plane_settings: "{{ lab_unprotected }}"
  tasks:
    - name: Store a Secret as plain text
      ansible.builtin.command: >-
        kubectl --kubeconfig /etc/kubernetes/admin.conf --namespace kube-system
        create secret generic early --from-literal=word=swordfish
      changed_when: true

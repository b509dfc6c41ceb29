---
- name: Upgrade nodes
  hosts: all
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  tasks:
    - name: Carry Docker's settings over
      provision.cluster.docker_legacy:
        settings: "{{ provision_steps.docker_legacy }}"
        consent: "{{ provision_consent }}"
      when: "'docker_legacy' in provision_steps"

    - name: Carry Docker's images over
      provision.cluster.docker_images:
        settings: "{{ provision_steps.docker_images }}"
        consent: "{{ provision_consent }}"
      when: "'docker_images' in provision_steps"

    - name: Move kubelet off dockershim
      provision.cluster.runtime_move:
        settings: "{{ provision_steps.runtime_move }}"
        consent: "{{ provision_consent }}"
      when: "'runtime_move' in provision_steps"

    - name: Run kubeadm's upgrade
      provision.cluster.kubeadm_upgrade:
        # The control plane's templates have the audit policy.
        settings: "{{ provision_steps.kubeadm_upgrade | provision.cluster.with_texts('control_plane') }}"
        logins: "{{ provision_logins | default({}) }}"
        consent: "{{ provision_consent }}"
      when: "'kubeadm_upgrade' in provision_steps"

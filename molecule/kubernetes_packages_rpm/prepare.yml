---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    # The system is Debian under another name. dnf and rpm are real.
    - name: Stand in for openEuler, with an old containerd and someone else's repositories and exclusion
      ansible.builtin.shell:
        cmd: |
          set -e
          apt-get update; apt-get install --yes --no-install-recommends dnf rpm
          printf 'ID="openEuler"\nVERSION_ID="24.03"\n' > /usr/lib/os-release
          mkdir -p /etc/dnf/vars /etc/yum.repos.d
          echo 24.03 > /etc/dnf/vars/releasever
          printf '[main]\nexclude=kernel*\n' > /etc/dnf/dnf.conf
          cd /etc/yum.repos.d
          printf '[system]\nbaseurl=http://files.lab/rpm/\ngpgcheck=0\n' > system.repo
          dnf --assumeyes install containerd-1.2.0
          printf '[gone]\nbaseurl=http://files.lab/gone/\nskip_if_unavailable=0\n' > gone.repo
          sha256sum *.repo > /root/theirs
      changed_when: true

    - name: Try without consent
      provision.cluster.packages:
        settings: "{{ lab_rpm_settings }}"
      register: unasked
      failed_when: "'Replace containerd' not in unasked.changes | default([]) | to_json or not unasked.held"

    - name: See that nothing was installed
      ansible.builtin.command:
        cmd: test ! -e /usr/bin/kubeadm
      changed_when: false

---
- name: Install someone else's containerd
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Start it with CRI off, as Docker ships it
      ansible.builtin.shell:
        cmd: |
          set -e
          mkdir /etc/containerd
          printf '# Theirs.\ndisabled_plugins = ["cri"]\noom_score = -500\n' > /etc/containerd/config.toml
          apt-get update
          apt-get install --yes --no-install-recommends -oDpkg::Options::=--force-confold containerd
      changed_when: true

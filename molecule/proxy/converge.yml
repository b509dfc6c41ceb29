---
- name: Converge the proxy role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_logins:
      HTTPS_PROXY: http://ops:p%40x%E4@proxy.example:3128
    proxy_settings:
      daemon: containerd
      ca_checksum: ""
      proxy:
        HTTPS_PROXY: http://proxy.example:3128
        NO_PROXY: !unsafe '.svc,$HOME,`id`,"{{ 1 + 1 }}"'
  roles:
    - provision.cluster.proxy

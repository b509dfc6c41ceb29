---
- name: Run Docker on a prepared host, behind the site's proxy
  hosts: all
  roles: [provision.cluster.host, provision.cluster.proxy, provision.cluster.docker]

---
# README.md describes every variable, also those that have no default.
docker_packages: []
docker_mirrors: []
docker_insecure: []
docker_data_root: ""
docker_dockershim: false
docker_proxy: "{{ provision_proxy | default({}) }}"
docker_offline: false

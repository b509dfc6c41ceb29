---
# The three-line example over inventory/, with flat variables and no driver.
scenario:
  name: docker
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/inventory
provisioner:
  inventory:
    host_vars:
      server:
        provision_consent: [operator-setting]
        provision_proxy: {HTTPS_PROXY: "http://198.51.100.1:3128", NO_PROXY: registry.lab}
        # Only inventory/group_vars/all.yml passes these two on to the role.
        provision_mirrors: ["http://registry.lab:5000"]
        provision_insecure: ["registry.lab:5000"]
        docker_data_root: /srv/docker

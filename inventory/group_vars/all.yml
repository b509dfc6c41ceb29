---
# Defaults for people who run the roles themselves. The `provision` command reads env.conf, and never this file.
# Every role has more variables, which its README.md lists.

# The roles need root. This method goes through sudo, unless the login is root already.
ansible_become: true
ansible_become_method: provision.cluster.root

# The kinds of disruptive change that you allow, such as runtime-restart. A task that needs another kind fails, and
# names it. Give one for a single run with: -e '{"provision_consent": ["runtime-restart"]}'
provision_consent: []

# The proxy for pulls, packages and downloads. On a cluster's node, NO_PROXY must also hold the nodes' subnets, the pod
# and service ranges, .svc and .cluster.local.
#   provision_proxy:
#     HTTP_PROXY: http://proxy.example.com:3128
#     HTTPS_PROXY: http://proxy.example.com:3128
#     NO_PROXY: localhost,127.0.0.1
provision_proxy: {}

# Whole URLs with their logins, by proxy variable or by registry. Keep them in a vault.
#   provision_logins:
#     HTTPS_PROXY: "{{ vault_proxy_url }}"
provision_logins: {}

# Your site's certificate authorities, as PEM text.
#   provision_ca_bundle: "{{ lookup('ansible.builtin.file', 'site-ca.pem') }}"
provision_ca_bundle: ""

# The runtime that kubelet uses, containerd or docker. Unset, it is containerd, but the proxy role serves Docker in a
# play that lists the docker role.
#   provision_runtime: docker

# Mirrors of Docker Hub, and registries that may use plain HTTP or an unverified certificate, for either runtime.
#   provision_mirrors: [https://mirror.example.com]
#   provision_insecure: [registry.example.com:5000]
provision_mirrors: []
provision_insecure: []
docker_mirrors: "{{ provision_mirrors }}"
docker_insecure: "{{ provision_insecure }}"
containerd_mirrors: "{{ provision_mirrors }}"
containerd_insecure: "{{ provision_insecure }}"

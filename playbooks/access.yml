---
# For the driver, which stores and logs no results. Both values are secrets.
- name: Get access to the cluster
  hosts: masters[0]
  gather_facts: false
  tasks:
    - name: Fetch the kubeconfig and a join line
      provision.cluster.access:
        token_lifetime: "{{ provision_token_lifetime }}"
        kubeconfig: "{{ provision_fetch_kubeconfig }}"

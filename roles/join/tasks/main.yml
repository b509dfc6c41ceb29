---
- name: Join a worker or a further master to the cluster
  vars:
    join_wanted: "{{ lookup('provision.cluster.settings', 'join') }}"
  tags: [join]
  block:
    - name: See whether the node has to join
      provision.cluster.join:
        settings: "{{ join_wanted }}"
      check_mode: true
      register: join_due
      changed_when: false

    - name: Make a token on the master
      provision.cluster.access:
        # Masters join one after another.
        token_lifetime: "{{ '1h' if join_wanted.master | default(false) else '15m' }}"
        authorities: "{{ join_wanted.master | default(false) }}"
      delegate_to: "{{ groups.masters | default([inventory_hostname], true) | first }}"
      register: join_access
      no_log: true
      when: join_due.changes | length > 0 and provision_join_line is not defined and not ansible_check_mode

    - name: Join the cluster
      provision.cluster.join:
        settings: "{{ join_wanted }}"
        join_line: "{{ provision_join_line | default(join_access.join_line | default('')) }}"
        authorities: "{{ join_access.authorities | default('') }}"

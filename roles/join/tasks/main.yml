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
      when: not provision_planned | default(false)

    - name: Make a token on the master
      provision.cluster.access:
        # Masters join one after another.
        token_lifetime: "{{ '1h' if join_wanted.master | default(false) else '15m' }}"
        authorities: "{{ join_wanted.master | default(false) }}"
        await_cluster: "{{ join_early | default(false) or provision_master_wait is defined }}"
        idle_seconds: "{{ provision_master_wait | default(30) }}"
      delegate_to: "{{ provision_master | default(groups.masters | default([inventory_hostname], true) | first) }}"
      register: join_access
      no_log: true
      when:
        - provision_planned | default(false) or join_due.changes | length > 0
        - provision_join_line is not defined and not ansible_check_mode

    - name: Join the cluster
      provision.cluster.join:
        settings: "{{ join_wanted }}"
        join_line: "{{ provision_join_line | default(join_access.join_line | default('')) }}"
        authorities: "{{ join_access.authorities | default('') }}"
      when: not (join_access.unfounded is defined and join_early | default(false))

    - name: Leave the join to a later play
      ansible.builtin.set_fact:
        join_put_off: true
      when: join_access.unfounded is defined

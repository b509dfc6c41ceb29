---
# Put your servers in place of the examples. The roles that build a cluster go by these two groups.
all:
  children:
    masters:
      hosts:
      # master-01: {ansible_host: 192.0.2.11}
    workers:
      hosts:
      # gpu-01: {ansible_host: 192.0.2.21, ansible_user: ubuntu}

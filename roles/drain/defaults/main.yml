---
# README.md describes every variable, also those that have no default.
drain_seconds: 600
drain_own_workloads: []
drain_crashing: []

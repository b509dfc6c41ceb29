---
# README.md describes every variable, also those that have no default.
extra_schedulers_name: extra-schedulers

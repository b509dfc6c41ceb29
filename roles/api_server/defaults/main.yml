---
# README.md describes every variable, also those that have no default.
api_server_features: []
api_server_audit: true

---
scenario:
  name: api_server

---
scenario:
  name: api_address

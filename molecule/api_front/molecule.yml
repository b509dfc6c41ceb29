---
scenario:
  name: api_front

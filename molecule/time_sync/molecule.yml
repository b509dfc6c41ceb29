---
scenario:
  name: time_sync

---
scenario:
  name: plugin_restart

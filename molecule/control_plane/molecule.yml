---
scenario:
  name: control_plane

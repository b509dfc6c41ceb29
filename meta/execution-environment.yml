---
# What the collection needs on a controller, beyond ansible-core. ansible-builder reads this.
dependencies:
  python: meta/requirements.txt
  system: meta/bindep.txt

---
# For ansible-test. The code that runs on nodes needs Python 3.7.
modules:
  python_requires: ">=3.7"

---
scenario:
  name: proxy

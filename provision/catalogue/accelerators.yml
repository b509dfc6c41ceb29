# PCI ids. Both vendors make other devices too, so the class must match as well.
---
ascend: {vendor: 19e5, classes: ["1200"]}
nvidia: {vendor: 10de, classes: ["0300", "0302"]}

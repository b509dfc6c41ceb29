---
accelerator-unknown:
  layer: pci
  cause: The vendor, the chip or the kind of server is not certain, and provision does not guess.
  check: >-
    The PCI devices and the board, against the catalogue. By hand: `lspci -nn`.
  fix: >-
    Set the override that the finding names: ACCELERATOR, ASCEND_CHIP or ACCELERATOR_TYPE.

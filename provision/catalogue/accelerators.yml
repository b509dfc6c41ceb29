---
# PCI ids. Both vendors make other devices too, so the class must match as well. Every NPU's device id starts with d,
# which tells it from the compression engine of a Kunpeng CPU, in the same class.
vendors:
  ascend: {vendor: 19e5, classes: ["1200"], devices: d}
  nvidia: {vendor: 10de, classes: ["0300", "0302"], devices: "", switch_class: "0680"}
# `servers` gives `accelerator-type`: the first rule whose main boards, boards, subsystems, CPU and count all match.
# `inference` lists the subsystems that get `server-usage=infer`. `plugin` is the chip's part of the manifest's name in
# MindCluster 26.0.
chips:
  "310": {device: d100, label: huawei-Ascend310, resource: huawei.com/Ascend310, plugin: "310"}
  310P: {device: d500, label: huawei-Ascend310P, resource: huawei.com/Ascend310P, plugin: 310P}
  "910":
    device: d801
    label: huawei-Ascend910
    resource: huawei.com/Ascend910
    plugin: "910"
    servers:
      - {boards: [0x02, 0x21, 0x24, 0x27, 0x28], count: 8, type: module}
      - {boards: [0x02, 0x21, 0x24, 0x27, 0x28], count: 4, type: half}
      - {boards: [0x01, 0x03, 0x06], type: card}
  910B:
    device: d802
    label: huawei-Ascend910
    resource: huawei.com/Ascend910
    plugin: "910"
    inference: ["19e5:3002", "19e5:3004", "19e5:3005"]
    servers:
      - {boards: [0x30, 0x31, 0x32, 0x33, 0x34, 0x38, 0x3c], type: module-910b-8}
      - {boards: [0x69], count: 8, type: module-910b-8}
      - {boards: [0x50, 0x51, 0x52, 0x53], type: module-910b-16}
      - {boards: [0x10, 0x11, 0x12, 0x13], type: card-910b-2}
      - {boards: [0x28, 0x29], type: card-910b-infer}
  "910_93":
    device: d803
    label: huawei-Ascend910
    resource: huawei.com/Ascend910
    plugin: "910"
    inference: ["19e5:0100", "19e5:3003"]
    # Drivers give the main board from 26.1. Board 0xb1 alone is both a Box8, which is x86, and a SuperPoD.
    servers:
      - {main_boards: [0x14], type: module-a3-16}
      - {main_boards: [0x18, 0x19], type: module-a3-16-super-pod}
      - {main_boards: [0x1c, 0x1d], type: module-a3-8-super-pod}
      - {subsystems: ["19e5:0100", "19e5:3003"], type: module-a3-16}
      - {boards: [0xb3, 0xb4, 0xd3], type: module-a3-16}
      - {boards: [0xb0, 0xb2, 0xd1], count: 16, type: module-a3-16-super-pod}
      - {boards: [0xb0, 0xb2, 0xd1], count: 8, type: module-a3-8-super-pod}
      - {boards: [0xb1], machine: aarch64, count: 16, type: module-a3-16-super-pod}
      - {boards: [0xb1], machine: aarch64, count: 8, type: module-a3-8-super-pod}
  "950": {device: d806, label: huawei-npu, resource: huawei.com/npu, plugin: npu, servers: []}
# By `accelerator-type`. `policy` is the value of the annotation huawei.com/schedule_policy under which Ascend's Volcano
# places a lone pod on such a server; the 910's `module` is what Volcano assumes without one. With `sp_block`, the pod
# must also give its number of chips in the annotation `sp-block`. An A3 SuperPoD takes a lone pod as any A3 does.
# With `needs_addresses`, jobs across nodes read the NPUs' addresses from /etc/hccn.conf.
server_types:
  module: {chip: "910", policy: ""}
  half: {chip: "910", policy: chip4-node4}
  card: {chip: "910", policy: chip1-node2}
  module-910b-8: {chip: 910B, policy: chip8-node8, needs_addresses: true}
  module-910b-16: {chip: 910B, policy: chip8-node16, needs_addresses: true}
  card-910b-2: {chip: 910B, policy: chip1-node2}
  card-910b-infer: {chip: 910B, policy: chip1-node2}
  module-a3-16: {chip: "910_93", policy: chip2-node16, needs_addresses: true}
  module-a3-16-super-pod: {chip: "910_93", policy: chip2-node16, needs_addresses: true}
  module-a3-8-super-pod: {chip: "910_93", policy: chip2-node8, needs_addresses: true}
  350-Atlas-8: {chip: "950", policy: chip1-node8}
  350-Atlas-16: {chip: "950", policy: chip1-node16}
  350-Atlas-4p-8: {chip: "950", policy: chip4-node8}
  350-Atlas-4p-16: {chip: "950", policy: chip4-node16}
  850-Atlas-8p-8: {chip: "950", policy: chip8-node8}
  850-SuperPod-Atlas-8: {chip: "950", policy: chip8-node8-sp, sp_block: true}
  950-SuperPod-Atlas-8: {chip: "950", policy: chip8-node8-ra64-sp, sp_block: true}

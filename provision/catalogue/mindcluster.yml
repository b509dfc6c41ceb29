---
download: gitcode.com/Ascend/mind-cluster/releases/download/v{version}/{name}
registry: swr.cn-south-1.myhuaweicloud.com/ascendhub
# Newest first. `kubernetes` is the newest minor, and `volcano` gives that for each of its Volcano builds.
# `suffixes` end the tags of Volcano's images and of the others. The chips in `own_images` need another image on their
# nodes: the Atlas 850's driver calls UMDK, which only the openEuler image holds. With `sum_files`, each download has
# its .sha256sum beside it.
releases:
  26.1.0:
    kubernetes: 34
    volcano: {1.9.0: 29, 1.12.0: 34}
    drivers: ["25.5", "26.0", "26.1"]
    chip_drivers: {"950": ["25.1", "25.6", "25.7"]}
    suffixes: {volcano: -alpinelatest, others: -ubuntu22.04}
    own_images: {"950": {suffix: -openeuler24.03, dockerfile: Dockerfile.openeuler}}
    sum_files: true
    one_plugin: true
    root_logs: [infer-operator]
  26.0.0:
    kubernetes: 34
    volcano: {1.9.0: 28}
    drivers: ["25.5", "26.0"]
    chip_drivers: {"950": ["25.1", "25.6", "25.7"]}
    suffixes: {volcano: "", others: ""}
    one_plugin: false
    # The pins are those of the files at this address.
    pinned_download: ascend-repo.obs.cn-east-2.myhuaweicloud.com/MindX/MindX%2026.0.0/{name}
    sha256:
      runtime:
        aarch64: 7c6695a9780c6e27a3a7dcfe38245fa0943d7252f151e03eb7fb843bd88975b5
        x86_64: c8a25309ffc91879040440dd0ec538b6eb01e1be5678feff0b3bd5a1ae7ca954
      device-plugin:
        aarch64: a68497bbcb34a890061c8b414694bb56e7cbb2e8f7f048b4019c156d851d07df
        x86_64: 431433a4fc387c550167771cb888b0363104652279ec02f1ceec89b710a154c8
      ascend-operator:
        aarch64: b08786e07a2a8b7397abb8b3e3bd4e47cd8fcd84765bc7717ab7b98ecd210807
        x86_64: 94e8bf04965952fed188885070397e37a7ae724eefa31e19252add131837c0ae
      npu-exporter:
        aarch64: ec71f14662920dceb16682fddeda269f3d7f31c5c5f63b173d1cb2e18d07c666
        x86_64: 1ac2acc332a75cbc2a0ec7b63187a7a182008e4f693ec7b1282cfc97a3e2a4c4
      volcano:
        aarch64: adc81b91dec96ebe6514e29dcb9e974235b017f56353043449af0160805ac80f
        x86_64: 69b612c132ea80305d82b2a1369987da6df51b6c37e3def7f88625595a717ecf
      noded:
        aarch64: 0da10fa8ffc65deae5c849c3de1e31614bcac51d4b929cc174e25b8060b48d05
        x86_64: c4436d93a3f509d281d5896ddc91d1179d003a2d70d0cc10d92143c4b98804fa
      clusterd:
        aarch64: 3b51b5ff4936e45405df69e9471fab18598771c5ba61fd3b34d43485281a0e34
        x86_64: 2eb1f25336c2c10aded158620b20043ddf43d143adbd93bc6a09fbf238c9fac2
# In the order that they are applied. `runs_on` is the master or each NPU node; `cpus` and `gib` are the requests;
# `images` maps each image to its Dockerfile; `logs` maps each log folder to its owner.
components:
  device-plugin:
    {runs_on: npu, cpus: 0.5, gib: 0.5, images: {ascend-k8sdeviceplugin: Dockerfile}, logs: {devicePlugin: 0},
     workload: "kube-system/ascend-device-plugin*"}
  volcano:
    {runs_on: master, cpus: 7.5, gib: 7, logs: {volcano-scheduler: 9000, volcano-controller: 9000},
     images: {vc-scheduler: Dockerfile-scheduler, vc-controller-manager: Dockerfile-controller}}
  ascend-operator:
    {runs_on: master, cpus: 2, gib: 3, images: {ascend-operator: Dockerfile}, logs: {ascend-operator: 9000},
     workload: mindx-dl/ascend-operator-manager}
  clusterd:
    {runs_on: master, cpus: 1, gib: 1, images: {clusterd: Dockerfile}, logs: {clusterd: 9000},
     workload: mindx-dl/clusterd}
  infer-operator:
    {runs_on: master, cpus: 8, gib: 8, images: {infer-operator: Dockerfile}, logs: {infer-operator: 9000},
     workload: mindx-dl/infer-operator-manager}
  noded:
    {runs_on: npu, cpus: 0.5, gib: 0.3, images: {noded: Dockerfile}, logs: {noded: 0}, workload: mindx-dl/noded}
  npu-exporter:
    {runs_on: npu, cpus: 1, gib: 1, images: {npu-exporter: Dockerfile}, logs: {npu-exporter: 0},
     workload: npu-exporter/npu-exporter}

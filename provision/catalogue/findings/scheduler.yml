---
hami-webhook-unreachable:
  layer: scheduler
  cause: >-
    The API server cannot call HAMi's webhook, and goes on without it. GPU pods then bypass HAMi and fail, while HAMi's
    own pods look healthy.
  check: >-
    Whether the webhook changes a GPU pod in a dry run. `doctor` tells a missing endpoint, a leaked proxy, a stale
    certificate and a blocked path apart.
  fix: >-
    Repair what the finding names: HAMi's scheduler pod, the API server's proxy variables, or the way from the master to
    the pods. Then create the GPU pods again.

webhook-certificate-stale:
  layer: scheduler
  cause: A webhook serves a certificate that the API server was not told to trust, often after a reinstall.
  check: The certificate that it serves, against the caBundle of its configuration.
  fix: >-
    Restart the webhook's pods with `kubectl rollout restart`. If that does not help, install it again for a new
    certificate.

volcano-admission-down:
  layer: scheduler
  cause: Volcano's webhook must approve new pods and does not answer, so even unrelated pods are refused.
  check: >-
    Whether its Service has a ready endpoint that the master reaches. By hand: `kubectl get pods -n volcano-system`.
  fix: >-
    Get volcano-admission running; `provision apply` restores ours. If the webhook blocks its own pod, exempt
    volcano-system in its namespaceSelector.

webhook-unavailable:
  layer: scheduler
  cause: A webhook that must approve requests does not answer, so the API server refuses all that it checks.
  check: >-
    Whether a webhook with `failurePolicy: Fail` has a ready endpoint that the master reaches.
  fix: >-
    Get the pods behind its Service running. If its add-on was removed, delete the leftover Mutating- or
    ValidatingWebhookConfiguration.

volcano-not-scheduling:
  layer: scheduler
  cause: Volcano is installed, but places no pod.
  check: Whether it gives a trial pod a node.
  fix: >-
    See `kubectl logs -n volcano-system deploy/volcano-scheduler`. With MindCluster, also see /var/log/mindx-dl on the
    master.

scheduler-absent:
  layer: scheduler
  cause: A pod names a scheduler that is not running, or misspells its name.
  check: Whether any scheduler has looked at a pod that has had no node for two minutes.
  fix: Correct the pod's schedulerName, or get that scheduler running. EXTRA_SCHEDULERS deploys one of your own.

scheduler-rbac-missing:
  layer: scheduler
  cause: An extra scheduler is not allowed to read or change something that it needs, so it places nothing.
  check: What the API server lets its service account do, when its log shows a refusal or pods wait.
  fix: >-
    Bind its account to system:kube-scheduler and system:volume-scheduler, and in kube-system to
    extension-apiserver-authentication-reader. EXTRA_SCHEDULERS gives a scheduler its rights for you.

removed-api-version:
  layer: scheduler
  cause: A program or manifest uses an API version that this Kubernetes does not serve.
  check: >-
    The versions in EXTRA_MANIFESTS and those that pods' logs ask for, against the cluster's. By hand: `kubectl
    api-versions`.
  fix: Use a build of the program made for this Kubernetes, or rewrite the manifest for a version that is served.

verify-volcano-failed:
  layer: scheduler
  cause: The trial of Volcano failed.
  check: >-
    `provision verify` has Volcano place a pod. It reports a failure as `volcano-not-scheduling`.
  fix: See `provision explain volcano-not-scheduling`.

verify-hami-failed:
  layer: scheduler
  cause: The trial of HAMi failed.
  check: >-
    `provision verify` has HAMi's webhook change a pod. It reports a failure as `hami-webhook-unreachable`.
  fix: See `provision explain hami-webhook-unreachable`.

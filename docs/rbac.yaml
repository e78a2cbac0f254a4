# The least that ktriage needs: one namespace's pods, their logs and its events.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ktriage
rules:
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
# Enough for every tab. It gives no access to Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ktriage
rules:
  - apiGroups: [""]
    resources: [pods, events, nodes, namespaces]
    verbs: &read [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # The owners of pods, for YAML and for workloads that cannot create theirs
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get]}
  # Image changes, leaders, and what blocks a drain
  - {apiGroups: [apps], resources: [replicasets], verbs: *read}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: *read}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *read}
  # Upgrades
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources, subscriptions, installplans, clusterserviceversions]
    verbs: *read
  - {apiGroups: [olm.operatorframework.io], resources: [clusterextensions], verbs: *read}
  - {apiGroups: [operator.open-cluster-management.io], resources: [multiclusterhubs, klusterlets], verbs: *read}
  - {apiGroups: [multicluster.openshift.io], resources: [multiclusterengines], verbs: *read}
  - {apiGroups: [config.openshift.io], resources: [clusterversions, clusteroperators], verbs: *read}
  - {apiGroups: [machineconfiguration.openshift.io], resources: [machineconfigpools], verbs: *read}
  - {apiGroups: [updateservice.operator.openshift.io], resources: [updateservices], verbs: *read}
  # The fleet. A ManifestWork can hold a Secret that it delivers; leaving that rule out costs one gap.
  - {apiGroups: [cluster.open-cluster-management.io], resources: [managedclusters, backupschedules], verbs: *read}
  - {apiGroups: [addon.open-cluster-management.io], resources: [managedclusteraddons], verbs: *read}
  - {apiGroups: [view.open-cluster-management.io], resources: [managedclusterviews], verbs: *read}
  - {apiGroups: [work.open-cluster-management.io], resources: [manifestworks], verbs: *read}
  - {apiGroups: [ran.openshift.io], resources: [clustergroupupgrades], verbs: *read}
  - {apiGroups: [hive.openshift.io], resources: [hiveconfigs, clusterdeployments], verbs: *read}
  - {apiGroups: [extensions.hive.openshift.io], resources: [agentclusterinstalls], verbs: *read}

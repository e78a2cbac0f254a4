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
  # A ManifestWork can hold a Secret that it delivers; leaving that rule out costs one gap.
  # Begin generated from src/kinds
  - {apiGroups: ["apps"], resources: [deployments], verbs: [get]}
  - {apiGroups: ["apps"], resources: [statefulsets], verbs: [get]}
  - {apiGroups: ["apps"], resources: [daemonsets], verbs: [get]}
  - {apiGroups: ["batch"], resources: [jobs], verbs: [get]}
  - {apiGroups: ["batch"], resources: [cronjobs], verbs: [get]}
  - {apiGroups: ["apps"], resources: [replicasets], verbs: *read}
  - {apiGroups: ["coordination.k8s.io"], resources: [leases], verbs: *read}
  - {apiGroups: ["policy"], resources: [poddisruptionbudgets], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [catalogsources], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [subscriptions], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [installplans], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [clusterserviceversions], verbs: *read}
  - {apiGroups: ["olm.operatorframework.io"], resources: [clusterextensions], verbs: *read}
  - {apiGroups: ["config.openshift.io"], resources: [clusterversions], verbs: *read}
  - {apiGroups: ["config.openshift.io"], resources: [clusteroperators], verbs: *read}
  - {apiGroups: ["machineconfiguration.openshift.io"], resources: [machineconfigpools], verbs: *read}
  - {apiGroups: ["updateservice.operator.openshift.io"], resources: [updateservices], verbs: *read}
  - {apiGroups: ["operator.open-cluster-management.io"], resources: [multiclusterhubs], verbs: *read}
  - {apiGroups: ["multicluster.openshift.io"], resources: [multiclusterengines], verbs: *read}
  - {apiGroups: ["operator.open-cluster-management.io"], resources: [klusterlets], verbs: *read}
  - {apiGroups: ["cluster.open-cluster-management.io"], resources: [backupschedules], verbs: *read}
  - {apiGroups: ["cluster.open-cluster-management.io"], resources: [managedclusters], verbs: *read}
  - {apiGroups: ["addon.open-cluster-management.io"], resources: [managedclusteraddons], verbs: *read}
  - {apiGroups: ["view.open-cluster-management.io"], resources: [managedclusterviews], verbs: *read}
  - {apiGroups: ["ran.openshift.io"], resources: [clustergroupupgrades], verbs: *read}
  - {apiGroups: ["work.open-cluster-management.io"], resources: [manifestworks], verbs: *read}
  - {apiGroups: ["hive.openshift.io"], resources: [hiveconfigs], verbs: *read}
  - {apiGroups: ["hive.openshift.io"], resources: [clusterdeployments], verbs: *read}
  - {apiGroups: ["extensions.hive.openshift.io"], resources: [agentclusterinstalls], verbs: *read}
  # End generated

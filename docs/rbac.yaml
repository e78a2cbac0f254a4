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
  # Other custom resources are judged only if you may list them: add their groups, or bind the role `view` too.
  - {apiGroups: [velero.io], resources: [backups, schedules, backupstoragelocations], verbs: *read}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: *read}
  - {apiGroups: [metrics.k8s.io], resources: [pods, nodes], verbs: [list]}
  # Left out, since they allow far more than reading: get on nodes/proxy for rotated logs, and on services/proxy for
  # alerts. On OpenShift, alerts need the role cluster-monitoring-view and get on routes in openshift-monitoring.
  # Begin generated from src/kinds
  - {apiGroups: ["apps"], resources: [deployments], verbs: *read}
  - {apiGroups: ["apps"], resources: [statefulsets], verbs: *read}
  - {apiGroups: ["apps"], resources: [daemonsets], verbs: *read}
  - {apiGroups: ["batch"], resources: [jobs], verbs: *read}
  - {apiGroups: ["batch"], resources: [cronjobs], verbs: *read}
  - {apiGroups: ["apps"], resources: [replicasets], verbs: *read}
  - {apiGroups: ["apps"], resources: [controllerrevisions], verbs: *read}
  - {apiGroups: [""], resources: [configmaps], verbs: *read}
  - {apiGroups: ["autoscaling"], resources: [horizontalpodautoscalers], verbs: *read}
  - {apiGroups: ["coordination.k8s.io"], resources: [leases], verbs: *read}
  - {apiGroups: ["policy"], resources: [poddisruptionbudgets], verbs: *read}
  - {apiGroups: [""], resources: [services], verbs: *read}
  - {apiGroups: ["discovery.k8s.io"], resources: [endpointslices], verbs: *read}
  - {apiGroups: [""], resources: [endpoints], verbs: *read}
  - {apiGroups: ["networking.k8s.io"], resources: [ingresses], verbs: *read}
  - {apiGroups: ["route.openshift.io"], resources: [routes], verbs: *read}
  - {apiGroups: ["networking.k8s.io"], resources: [networkpolicies], verbs: *read}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: *read}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: *read}
  - {apiGroups: ["storage.k8s.io"], resources: [storageclasses], verbs: *read}
  - {apiGroups: ["storage.k8s.io"], resources: [volumeattachments], verbs: *read}
  - {apiGroups: ["admissionregistration.k8s.io"], resources: [validatingwebhookconfigurations], verbs: *read}
  - {apiGroups: ["admissionregistration.k8s.io"], resources: [mutatingwebhookconfigurations], verbs: *read}
  - {apiGroups: ["admissionregistration.k8s.io"], resources: [validatingadmissionpolicies], verbs: *read}
  - {apiGroups: ["apiregistration.k8s.io"], resources: [apiservices], verbs: *read}
  - {apiGroups: ["apiextensions.k8s.io"], resources: [customresourcedefinitions], verbs: *read}
  - {apiGroups: ["certificates.k8s.io"], resources: [certificatesigningrequests], verbs: *read}
  - {apiGroups: [""], resources: [resourcequotas], verbs: *read}
  - {apiGroups: [""], resources: [limitranges], verbs: *read}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: *read}
  - {apiGroups: ["rbac.authorization.k8s.io"], resources: [roles], verbs: *read}
  - {apiGroups: ["rbac.authorization.k8s.io"], resources: [clusterroles], verbs: *read}
  - {apiGroups: ["rbac.authorization.k8s.io"], resources: [rolebindings], verbs: *read}
  - {apiGroups: ["rbac.authorization.k8s.io"], resources: [clusterrolebindings], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [catalogsources], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [subscriptions], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [installplans], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [clusterserviceversions], verbs: *read}
  - {apiGroups: ["olm.operatorframework.io"], resources: [clusterextensions], verbs: *read}
  - {apiGroups: ["operators.coreos.com"], resources: [operatorconditions], verbs: *read}
  - {apiGroups: ["config.openshift.io"], resources: [clusterversions], verbs: *read}
  - {apiGroups: ["config.openshift.io"], resources: [clusteroperators], verbs: *read}
  - {apiGroups: ["machineconfiguration.openshift.io"], resources: [machineconfigpools], verbs: *read}
  - {apiGroups: ["updateservice.operator.openshift.io"], resources: [updateservices], verbs: *read}
  - {apiGroups: ["apiserver.openshift.io"], resources: [apirequestcounts], verbs: *read}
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

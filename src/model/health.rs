//! Which of a resource's conditions mean trouble. Every kind has conventions of its own.

use super::{Condition, Kind, Resource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Worth knowing, and no fault.
    Advisory,
    /// Normal for a few minutes.
    Passing,
    Failure,
}

impl Resource {
    pub fn weigh(&self, condition: &Condition) -> Option<Weight> {
        use Kind as K;
        use Weight::{Advisory, Failure, Passing};

        let Condition { kind, status, reason, message, .. } = condition;
        let is_at_rest = || matches!(self.phase(), "Running" | "Available") && reason != "RequirementsNotMet";
        Some(match (self.kind, kind.as_str(), status.as_str()) {
            (K::Subscription, "InstallPlanMissing", "True")
            | (K::ClusterVersion, "Failing", "Unknown")
            | (K::ClusterVersion | K::ClusterOperator, "Upgradeable" | "RetrievedUpdates", "False") => Advisory,
            // Policies are polled through views before they exist.
            (K::ManagedClusterView, "Processing", "False") if message.ends_with("not found") => Advisory,

            (K::CatalogSource, Self::PHASE, "TRANSIENT_FAILURE")
            | (K::Subscription, "CatalogSourcesUnhealthy", "True")
            | (K::ClusterServiceVersion, Self::PHASE, "Pending")
            | (K::ClusterExtension, "Installed", "False")
            | (K::ManagedCluster, "Deleting", _)
            | (K::AgentClusterInstall, "Validated", "False") => Passing,
            (K::AgentClusterInstall, "RequirementsMet", "False") if reason.ends_with("Agents") => Passing,

            (K::MultiClusterHub | K::MultiClusterEngine, "Progressing", "False") if !is_at_rest() => Failure,
            (K::MultiClusterHub | K::MultiClusterEngine, kind, _) if kind.starts_with("ComponentFailure") => Failure,
            (K::ClusterExtension, "Progressing", _) if matches!(reason.as_str(), "Retrying" | "Blocked") => Failure,
            (K::Klusterlet | K::MachineConfigPool, kind, "True") if kind.ends_with("Degraded") => Failure,
            (K::UpdateService, "ReconcileCompleted", "False")
                if reason.ends_with("Failed") || reason.ends_with("NotFound") =>
            {
                Failure
            }
            (K::ManagedCluster, "ManagedClusterImportSucceeded", "False")
                if reason.ends_with("Failed") || message.contains("error") =>
            {
                Failure
            }
            (K::ManagedClusterAddOn, "Progressing", _)
                if reason.ends_with("Failed") || reason == "ConfigurationUnsupported" =>
            {
                Failure
            }
            (K::ClusterGroupUpgrade, ..) if reason == "TimedOut" => Failure,

            (_, Self::PHASE, "Failed" | "Error" | "Paused" | "UpdatingBlocked" | "Unimplemented" | "UpgradeFailed")
            | (K::InstallPlan, Self::PHASE, "RequiresApproval")
            | (K::ClusterServiceVersion, Self::PHASE, "Unknown")
            | (K::BackupSchedule, Self::PHASE, "BackupCollision" | "FailedValidation")
            | (K::Subscription, "ResolutionFailed" | "BundleUnpackFailed" | "InstallPlanFailed", "True")
            | (K::MultiClusterHub, "Blocked", "True")
            | (K::ClusterVersion, "Failing" | "Invalid", "True")
            | (K::ClusterVersion, "ReleaseAccepted", "False")
            | (K::ClusterOperator | K::Klusterlet, "Available" | "Applied" | "ReadyToApply", "False")
            | (K::ClusterOperator | K::ManagedClusterAddOn | K::ManifestWork, "Degraded", "True")
            | (K::UpdateService, "ReconcileError", "True")
            | (K::ManagedCluster, "ManagedClusterConditionAvailable", "False" | "Unknown")
            | (K::ManagedCluster, "ManagedClusterConditionClockSynced" | "ClusterCertificateRotated", "False")
            | (K::ManagedClusterAddOn, "Available", "False" | "Unknown")
            | (K::ManagedClusterAddOn, "ManifestApplied" | "RegistrationApplied", "False")
            | (K::ManagedClusterView, "Processing", "False")
            | (K::ManifestWork, "Applied", "False")
            | (K::ClusterGroupUpgrade, "Validated", "False")
            | (K::ClusterDeployment, "ProvisionStopped" | "ProvisionFailed", "True")
            | (K::AgentClusterInstall, "Failed", "True") => Failure,
            _ => return None,
        })
    }
}

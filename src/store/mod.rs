//! Turns observations into the state of each cluster. It draws no conclusions, and knows no clock, network or terminal.

mod batch;
mod cluster;
mod cluster_coverage;
mod coverage;
mod error_counts;
mod events;
mod history;
mod limits;
mod logs;
mod manifests;
mod match_counter;
mod nodes;
mod pods;
mod references;
mod resources;
mod revisions;
mod rollouts;
mod snapshot;
mod state;
mod stream;

pub use batch::analyse_in_parallel;
pub use cluster::{ClusterState, Lookup};
pub use cluster_coverage::ClusterCoverage;
pub use coverage::LogCounts;
pub use history::{ContainerHistory, ContainerRun, PodHistory};
pub use match_counter::{MatchCounter, rate_that_matters};
pub use nodes::NodeHistory;
pub use resources::{FailingCondition, Resources};
pub use rollouts::{ImageChange, Rollout};
pub use snapshot::to_observations;
pub use state::Store;
pub use stream::{Chunk, Stream};

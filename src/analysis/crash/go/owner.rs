//! Tells the program's frames from those of the runtime and of common libraries.

use crate::analysis::crash::model::Owner;

/// Listed by name, because a program's own module path may also lack a dot.
const STANDARD_LIBRARY: &str = "archive bufio bytes cmp compress container context crypto database debug encoding errors \
    expvar flag fmt go hash html image index internal io iter log maps math mime net os panic path plugin reflect regexp \
    runtime slices sort strconv strings sync syscall testing text time unicode unique vendor weak";

const LOGGERS_AND_RECOVERY: [&str; 12] = [
    "k8s.io/klog",
    "github.com/golang/glog",
    "go.uber.org/zap",
    "github.com/go-logr/",
    "github.com/sirupsen/logrus",
    "github.com/Sirupsen/logrus",
    "github.com/rs/zerolog",
    "github.com/go-kit/log",
    "k8s.io/component-base/logs",
    "controller-runtime/pkg/log",
    "/pkg/util/runtime",
    "/recovery.",
];

const COMMON_LIBRARIES: [&str; 7] = [
    "k8s.io/apimachinery",
    "k8s.io/client-go",
    "k8s.io/api/",
    "k8s.io/utils",
    "sigs.k8s.io/controller-runtime",
    "golang.org/",
    "/util/sets",
];

pub(super) fn of_function(function: &str) -> Owner {
    let separator = if function.contains('/') { '/' } else { '.' };
    let root = function.split(separator).next();
    let is_standard = STANDARD_LIBRARY.split_whitespace().any(|package| root == Some(package));
    if is_standard || function.starts_with("created by ") { Owner::Runtime } else { of_path(function) }
}

pub(super) fn of_file(file: &str) -> Owner {
    let in_go_root = ["/usr/local/go/src/", "/golang/src/", "/src/runtime/"].iter().any(|root| file.contains(root));
    if in_go_root || file.starts_with("runtime/") || file.starts_with('<') { Owner::Runtime } else { of_path(file) }
}

fn of_path(path: &str) -> Owner {
    if LOGGERS_AND_RECOVERY.iter().any(|package| path.contains(package)) {
        Owner::Runtime
    } else if COMMON_LIBRARIES.iter().any(|package| path.contains(package)) {
        Owner::Library
    } else {
        Owner::Program
    }
}

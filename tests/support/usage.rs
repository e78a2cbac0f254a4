//! What a running process has cost, from /proc.

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub cpu_seconds: f64,
    pub resident_mib: f64,
    pub peak_mib: f64,
}

impl Usage {
    /// `None` once the process has ended.
    pub fn of(pid: u32) -> Option<Self> {
        let read = |name: &str| std::fs::read_to_string(format!("/proc/{pid}/{name}")).ok();
        let (stat, status) = (read("stat")?, read("status")?);
        let mebibytes =
            |key: &str| Some(status.split_once(key)?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0);
        Some(Self {
            cpu_seconds: seconds_at(&stat, 11)?,
            resident_mib: mebibytes("VmRSS:")?,
            peak_mib: mebibytes("VmHWM:")?,
        })
    }

    /// Of all those that this process has waited for.
    pub fn cpu_seconds_of_children() -> f64 {
        seconds_at(&std::fs::read_to_string("/proc/self/stat").unwrap(), 13).unwrap()
    }
}

/// User and system time are two fields in hundredths of a second, this many fields after the name.
fn seconds_at(stat: &str, position: usize) -> Option<f64> {
    let fields = stat.rsplit_once(") ")?.1.split(' ').skip(position).take(2);
    Some(fields.filter_map(|field| field.parse::<f64>().ok()).sum::<f64>() / 100.0)
}

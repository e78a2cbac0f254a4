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
        // User and system time, in hundredths of a second, are the 12th and 13th fields after the name.
        let ticks: f64 =
            stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2).filter_map(|field| field.parse::<f64>().ok()).sum();
        let mebibytes =
            |key: &str| Some(status.split_once(key)?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0);
        Some(Self { cpu_seconds: ticks / 100.0, resident_mib: mebibytes("VmRSS:")?, peak_mib: mebibytes("VmHWM:")? })
    }
}

//! Amounts of CPU, memory and storage.

const SUFFIXES: [(&str, f64); 13] = [
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("Pi", 1_125_899_906_842_624.0),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
];

/// The value of `250m`, `1.5Gi` or `1e3`, in cores, bytes or objects.
pub fn quantity(text: &str) -> Option<f64> {
    let with_suffix = SUFFIXES.iter().find_map(|(suffix, factor)| Some((text.strip_suffix(suffix)?, *factor)));
    let (number, factor) = with_suffix.unwrap_or((text, 1.0));
    Some(number.parse::<f64>().ok().filter(|number| number.is_finite())? * factor)
}

/// `250m`, as kubectl prints cores.
pub fn cpu_text(cores: f64) -> String {
    format!("{:.0}m", cores * 1000.0)
}

/// `512Mi`, or `15.6Gi` from ten of those.
pub fn memory_text(bytes: f64) -> String {
    let mebibytes = bytes / 1_048_576.0;
    if mebibytes < 10_240.0 { format!("{mebibytes:.0}Mi") } else { format!("{:.1}Gi", mebibytes / 1024.0) }
}

#[cfg(test)]
mod tests {
    use super::quantity;

    #[test]
    fn every_notation_has_its_value() {
        let values = ["250m", "2", "1.5Gi", "1e3", "3M", "", "Gi", "inf"].map(quantity);
        assert_eq!(values, [Some(0.25), Some(2.0), Some(1_610_612_736.0), Some(1e3), Some(3e6), None, None, None]);
    }
}

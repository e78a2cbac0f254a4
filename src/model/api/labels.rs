//! Selectors of labels.

use std::fmt;

use super::{
    api_structs,
    values::{List, Map, Text},
};

api_structs! {
    /// An empty one selects everything.
    pub struct Selector {
        pub match_labels: Map,
        pub match_expressions: List<Expression>,
    }

    pub struct Expression {
        pub key: Text,
        pub operator: Text,
        pub values: List<Text>,
    }

    pub struct Labelled {
        pub labels: Map,
    }
}

impl Map {
    /// Whether `labels` has every one of these.
    pub fn selects(&self, labels: &Self) -> bool {
        self.iter().all(|(key, value)| labels.get(key) == Some(value))
    }
}

impl Selector {
    pub fn selects(&self, labels: &Map) -> bool {
        self.match_labels.selects(labels) && self.match_expressions.iter().all(|term| term.selects(labels))
    }
}

impl Expression {
    pub fn selects(&self, labels: &Map) -> bool {
        let value = labels.get(&self.key);
        let number = |text: Option<&Text>| text?.parse::<i64>().ok();
        let order = || number(value).zip(number(self.values.first())).map(|(own, limit)| own.cmp(&limit));
        match &*self.operator {
            "In" => value.is_some_and(|value| self.values.contains(value)),
            "NotIn" => value.is_none_or(|value| !self.values.contains(value)),
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => order().is_some_and(std::cmp::Ordering::is_gt),
            "Lt" => order().is_some_and(std::cmp::Ordering::is_lt),
            _ => false,
        }
    }
}

/// As kubectl takes it.
impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let terms: Vec<_> = labels.chain(self.match_expressions.iter().map(Expression::to_string)).collect();
        formatter.write_str(&terms.join(","))
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match &*self.operator {
            "Exists" => write!(formatter, "{key}"),
            "DoesNotExist" => write!(formatter, "!{key}"),
            "Gt" => write!(formatter, "{key}>{values}"),
            "Lt" => write!(formatter, "{key}<{values}"),
            operator => write!(formatter, "{key} {} ({values})", operator.to_lowercase()),
        }
    }
}

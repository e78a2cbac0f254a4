//! Passwords on a command line, where only the program tells what an option such as `-p` means.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::names::{is_harmless, looks_generated};
use crate::static_regex;

/// Programs, and the option that gives each a password.
const OPTIONS: [(&[&str], &str); 5] = [
    (
        &[
            "login",
            "sshpass",
            "mongo",
            "mongosh",
            "mongodump",
            "mongorestore",
            "cqlsh",
            "rabbitmqadmin",
            "cypher-shell",
        ],
        "-p",
    ),
    (&["redis-cli", "valkey-cli", "redis-benchmark"], "-a"),
    (&["ldapsearch", "ldapadd", "ldapmodify", "ldapwhoami", "ldappasswd"], "-w"),
    (&["sqlcmd", "bcp", "mosquitto_pub", "mosquitto_sub", "ipmitool", "zip", "unzip"], "-P"),
    (&["snmpwalk", "snmpget"], "-c"),
];
/// These take a password only if it is joined to its `-p`.
const MYSQL: [&str; 2] = ["mysql", "mariadb"];

pub fn find(line: &str) -> impl Iterator<Item = Range<usize>> {
    static OPTION: LazyLock<Regex> =
        static_regex!(r#"(?:^|[ "'\[])(-[pPawc])(["']?,? *["']?|=)((?:[^\s"',\]\\]|,[^\s"'])+)"#);
    let has_option = ["-p", "-P", "-a", "-w", "-c"].iter().any(|option| line.contains(option));
    let options = has_option.then(|| OPTION.captures_iter(line)).into_iter().flatten();
    options.filter_map(|found| {
        let (option, value) = (found.get(1)?, found.get(3)?);
        let is_joined = option.end() == value.start() || found[2].len() == 1 && found[2] != *" ";
        let command = line[..option.start()].rsplit(['|', ';', '&']).next()?;
        let mut words = command.split([' ', '"', '\'', '[', '/', ',', '=']);
        let takes_password = |word: &str| {
            let is_mysql = MYSQL.iter().any(|name| word.starts_with(name)) && option.as_str() == "-p" && is_joined;
            is_mysql || OPTIONS.iter().any(|(programs, own)| programs.contains(&word) && *own == option.as_str())
        };
        let is_secret = words.any(takes_password) || option.as_str() == "-p" && looks_like_password(value.as_str());
        (is_secret && !value.as_str().starts_with('-') && !is_harmless(value.as_str())).then(|| value.range())
    })
}

/// Unlike a port, a path, a patch or a name in Kubernetes.
fn looks_like_password(word: &str) -> bool {
    word.len() >= 8
        && looks_generated(word)
        && word.contains(char::is_uppercase)
        && !word.contains(['/', '=', '{', ':'])
}

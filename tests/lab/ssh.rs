//! The dashboard through a real sshd, on the loopback of the cluster's own network.

use std::{fs, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use rustix::process::Signal;
use tempfile::TempDir;

use crate::support::{BINARY, Outcome, Running, eventually, pty::Terminal};

const PORT: &str = "2222";
const PROMPT: &str = "bastion$";
const FIRST_FAULT: &str = "SafeToSkipApply";

struct Bastion {
    folder: TempDir,
    _server: Running,
}

impl Bastion {
    fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let key = folder.path().join("key");
        assert_eq!(
            Outcome::of(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(&key)).code,
            0
        );
        // sshd confines its unprivileged half to this folder, and does not make it.
        fs::create_dir_all("/run/sshd").unwrap();
        let mut sshd = Command::new("/usr/sbin/sshd");
        sshd.args(["-D", "-e", "-f", "/dev/null", "-p", PORT, "-h"]).arg(&key);
        for option in [
            "ListenAddress=127.0.0.1",
            "StrictModes=no",
            "PidFile=none",
            "UsePAM=yes",
            "PasswordAuthentication=no",
            &format!("AuthorizedKeysFile={}.pub", key.display()),
        ] {
            sshd.args(["-o", option]);
        }
        let server = Running::start(&mut sshd);
        server.await_complaint("Server listening");
        Self { folder, _server: server }
    }

    /// A shell in the folder, in which `$K` is the binary.
    fn log_in(&self) -> Terminal {
        let folder = self.folder.path().display();
        let mut ssh = Command::new("/usr/bin/ssh");
        ssh.args([
            "-qt",
            "-F",
            "/dev/null",
            "-p",
            PORT,
            "-i",
            "key",
            "-o",
            "StrictHostKeyChecking=no",
            "-o",
            "UserKnownHostsFile=/dev/null",
            "127.0.0.1",
        ]);
        ssh.arg(format!(
            "cd {folder}; exec env HOME={folder} LANG=C.UTF-8 SHELL=/bin/sh K={BINARY} PS1='{PROMPT} ' bash --norc"
        ));
        let terminal = Terminal::run(ssh.env("TERM", "xterm-256color").current_dir(&self.folder), 120, 36);
        terminal.await_text(&[PROMPT]);
        terminal
    }
}

#[test]
fn it_suspends_and_resumes_and_a_dropped_connection_ends_it_with_the_recording_closed() {
    let bastion = Bastion::start();
    // With SIGHUP ignored, the only sign of the drop is that the terminal has gone.
    for (name, before) in [("plain", ""), ("deaf", "trap '' HUP;")] {
        let mut terminal = bastion.log_in();
        terminal
            .press(&format!("{before} sh -c 'echo $$ >{name}.pid; exec $K demo --record {name}'\r"))
            .await_text(&[FIRST_FAULT]);
        terminal.press("\x1a").await_text(&["Stopped", PROMPT]);
        terminal.press("fg\r").await_text(&[FIRST_FAULT, "? help"]);
        terminal.press("2").await_text(&["NAMESPACE"]);
        terminal.signal(Signal::KILL);
        let pid = fs::read_to_string(bastion.folder.path().join(format!("{name}.pid"))).unwrap();
        eventually(|| {
            crate::support::usage::Usage::of(pid.trim().parse().unwrap())
                .map_or(Ok(()), |usage| Err(format!("{usage:?}")))
        });
        assert!(
            zstd::decode_all(&fs::read(bastion.folder.path().join(name)).unwrap()[..])
                .unwrap()
                .ends_with(b"{\"type\":\"end\"}\n")
        );
    }
}

#[test]
fn a_copy_reaches_the_laptop_directly_and_through_tmux_and_screen() {
    let bastion = Bastion::start();
    let osc52 = regex::Regex::new(r"\x1b\]52;c?;([^\x07\x1b]+)").unwrap();
    for multiplexer in ["", "tmux -S tmux -f /dev/null new-session", "SCREENDIR=$PWD/screen screen -U -c /dev/null"] {
        let mut terminal = bastion.log_in();
        terminal
            .press(&format!("{multiplexer} $K demo; echo ended with $?\r"))
            .await_text(&["▲ klusterlet-agent", FIRST_FAULT]);
        terminal.press("/SafeTo\rc\r").await_text(&["Sent the next command"]);
        let copied = eventually(|| {
            let found = osc52.captures(&terminal.output()).map(|found| found[1].to_owned());
            found.ok_or(format!("nothing came through {multiplexer}"))
        });
        let command = String::from_utf8(BASE64_STANDARD.decode(copied).unwrap()).unwrap();
        assert!(command.starts_with("oc --context demo-hub logs") && command.ends_with("--previous"), "{command}");
        terminal.press("q").await_text(&["ended with 0"]);
    }
}

//! The `ktriage` binary.

fn main() -> std::process::ExitCode {
    ktriage::main()
}

//! The `ktriage` binary.

/// Decoding and diagnosis are mostly small allocations, which took a quarter of their time with the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ktriage::main()
}

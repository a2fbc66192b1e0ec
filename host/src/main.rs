//! The `mordant` binary.

fn main() -> std::process::ExitCode {
    mordant_host::main(None)
}

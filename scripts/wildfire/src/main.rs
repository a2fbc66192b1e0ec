//! The `mordant` command, with this game in it.

fn main() -> std::process::ExitCode {
    mordant_host::main(wildfire::game())
}

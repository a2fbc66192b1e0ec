//! `mordant-viewer`, with no game in Rust.

fn main() -> std::process::ExitCode {
    mordant_viewer::main(None)
}

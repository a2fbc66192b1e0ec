//! `mordant-viewer`, with this game in it, so that it can replay the game's files.

fn main() -> std::process::ExitCode {
    mordant_viewer::main(wildfire::game())
}

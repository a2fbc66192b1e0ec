//! `play-tape TAPE` prints the hash that a tape ends with.

fn main() -> std::io::Result<()> {
    let tape = std::fs::read(std::env::args_os().nth(1).unwrap_or_default())?;
    println!("{:016x}", mordant_checks::replay(&tape));
    Ok(())
}

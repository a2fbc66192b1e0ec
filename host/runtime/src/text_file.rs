//! Files that people write.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Reads a text file of at most `limit` bytes, without its byte-order mark. An error names the
/// file and the cause.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String, String> {
    let error = |why: &dyn Display| format!("cannot read {}: {why}", path.display());
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|why| error(&why))? as u64 > limit {
        return Err(error(&format_args!("it is larger than {} MiB", limit >> 20)));
    }
    let text = str::from_utf8(&bytes).map_err(|why| {
        let line = bytes[..why.valid_up_to()].split(|byte| *byte == b'\n').count();
        error(&format_args!("it is not UTF-8 text; save it as UTF-8 (see line {line})"))
    })?;
    Ok(without_bom(text).to_owned())
}

/// Text without the byte-order mark that Windows puts at the start of a file or a pipe.
pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

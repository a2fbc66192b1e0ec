//! Fetching the files of a game's art, one at a time.

use mordant_protocol::{MAX_MESSAGE_BYTES, ToHost};

use super::{Client, Status};

impl Client {
    /// The name of the file that holds the manifest of the game's art. The first call asks for it, and
    /// later ones give it once it has come. It changes when the art does.
    pub fn art_manifest(&mut self) -> Option<&str> {
        if self.status == Status::Playing && !std::mem::replace(&mut self.art.is_following, true) {
            ToHost::Fetch { file: "", offset: 0 }.write(&mut self.outgoing);
        }
        self.art.manifest.as_deref().filter(|it| !it.is_empty())
    }

    /// Asks for a file of that art, unless another has yet to be taken with [`poll_file`](Self::poll_file).
    pub fn fetch(&mut self, file: &str) {
        if self.status == Status::Playing && self.art.file.is_none() {
            // No host has such a name, and it might not fit in a frame.
            let is_hopeless = !(1..=256).contains(&file.len());
            self.art.file = Some((file.into(), Vec::new(), is_hopeless));
            if !is_hopeless {
                ToHost::Fetch { file, offset: 0 }.write(&mut self.outgoing);
            }
        }
    }

    /// Takes a file once all of it has come, with its name. One that the host lacks is empty.
    pub fn poll_file(&mut self) -> Option<(String, Vec<u8>)> {
        self.art.file.take_if(|it| it.2).map(|(name, bytes, _)| (name, bytes))
    }

    pub(super) fn take_part(&mut self, file: &str, size: u64, offset: u64, part: &[u8]) {
        let is_next =
            |it: &&mut (String, Vec<u8>, bool)| it.0 == file && it.1.len() as u64 == offset;
        let Some((_, bytes, is_whole)) = self.art.file.as_mut().filter(is_next) else { return };
        if part.is_empty() || size > MAX_MESSAGE_BYTES as u64 {
            return (*bytes, *is_whole) = (Vec::new(), true);
        }
        bytes.extend_from_slice(part);
        *is_whole = bytes.len() as u64 >= size;
        if !*is_whole {
            ToHost::Fetch { file, offset: bytes.len() as u64 }.write(&mut self.outgoing);
        }
    }
}

//! Frames: `11 68`, a two-byte size, then that many bytes.

const MAGIC: [u8; 2] = [0x11, 0x68];
const HEADER_BYTES: usize = 4;

/// The most that one frame holds, opcode included.
pub const MAX_FRAME_BYTES: usize = 4095;

/// The most that one message to a version 2 client holds, over all its parts. The largest is the
/// first update of a client that sees a whole world, at some 20 bytes a unit.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// After the first frame, a stream may have this many bad headers, which are skipped.
const BAD_HEADERS_FORGIVEN: u8 = 2;

const PART: u8 = 0x8E;
const LAST_PART: u8 = 0x8F;

/// Appends the message that `fill` writes as one frame or, if it is too large, as parts.
#[inline(always)]
pub(crate) fn write_message(out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend_from_slice(&[MAGIC[0], MAGIC[1], 0, 0]);
    fill(out);
    match out.len() - start - HEADER_BYTES {
        size @ ..=MAX_FRAME_BYTES => {
            out[start + 2..start + HEADER_BYTES].copy_from_slice(&(size as u16).to_be_bytes());
        }
        _ => split(out, start),
    }
}

#[cold]
fn split(out: &mut Vec<u8>, start: usize) {
    let message = out.split_off(start);
    let mut parts = message[HEADER_BYTES..].chunks(MAX_FRAME_BYTES - 1).peekable();
    while let Some(part) = parts.next() {
        out.extend(MAGIC);
        out.extend((part.len() as u16 + 1).to_be_bytes());
        out.push(if parts.peek().is_some() { PART } else { LAST_PART });
        out.extend(part);
    }
}

/// The frames at the front of `frames` that fit in `room` bytes.
pub fn whole_frames(frames: &[u8], room: usize) -> &[u8] {
    let after = |start: &usize| {
        let &[_, _, high, low] = frames.get(*start..)?.first_chunk()?;
        Some(start + HEADER_BYTES + usize::from(u16::from_be_bytes([high, low])))
    };
    let ends = std::iter::successors(Some(0), after);
    &frames[..ends.take_while(|end| *end <= room.min(frames.len())).last().unwrap_or(0)]
}

/// The stream does not speak this protocol, and must be closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the bytes are not frames of the Mordant protocol")]
pub struct BadHeader;

/// Finds the frames in a stream of bytes, however it is cut. It holds less than one frame.
#[derive(Debug, Default)]
pub struct Deframer {
    partial: Vec<u8>,
    /// How many more bad headers will be skipped. None until the first frame.
    forgiveness: Option<u8>,
}

impl Deframer {
    /// Gives `on_frame` the content of each frame that these bytes complete.
    #[inline]
    pub fn feed(&mut self, bytes: &[u8], on_frame: impl FnMut(&[u8])) -> Result<(), BadHeader> {
        if self.partial.is_empty() {
            let used = self.scan(bytes, on_frame)?;
            self.partial.extend_from_slice(&bytes[used..]);
        } else {
            let joined = [&self.partial, bytes].concat();
            let used = self.scan(&joined, on_frame)?;
            self.partial.clear();
            self.partial.extend_from_slice(&joined[used..]);
        }
        Ok(())
    }

    #[inline]
    fn scan(&mut self, bytes: &[u8], mut on_frame: impl FnMut(&[u8])) -> Result<usize, BadHeader> {
        let mut rest = bytes;
        while let Some((&[a, b, high, low], after)) = rest.split_first_chunk() {
            let size = usize::from(u16::from_be_bytes([high, low]));
            if [a, b] != MAGIC || !(1..=MAX_FRAME_BYTES).contains(&size) {
                let left =
                    self.forgiveness.and_then(|left| left.checked_sub(1)).ok_or(BadHeader)?;
                self.forgiveness = Some(left);
                rest = after;
                continue;
            }
            let Some((frame, after)) = after.split_at_checked(size) else { break };
            self.forgiveness.get_or_insert(BAD_HEADERS_FORGIVEN);
            on_frame(frame);
            rest = after;
        }
        Ok(bytes.len() - rest.len())
    }
}

/// The parts of a message add up to more than [`MAX_MESSAGE_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a message is larger than {MAX_MESSAGE_BYTES} bytes")]
pub struct TooLarge;

/// Puts a message that was sent in parts together again.
#[derive(Debug, Default)]
pub struct Parts(Vec<u8>);

impl Parts {
    /// Gives `on_message` the message that this frame is or completes, if any.
    #[inline]
    pub fn feed(&mut self, frame: &[u8], on_message: impl FnOnce(&[u8])) -> Result<(), TooLarge> {
        match frame {
            [opcode @ (PART | LAST_PART), part @ ..] => {
                if self.0.len() + part.len() > MAX_MESSAGE_BYTES {
                    return Err(TooLarge);
                }
                self.0.extend_from_slice(part);
                if *opcode == LAST_PART {
                    on_message(&std::mem::take(&mut self.0));
                }
            }
            whole => on_message(whole),
        }
        Ok(())
    }
}

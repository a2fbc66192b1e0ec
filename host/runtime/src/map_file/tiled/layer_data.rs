//! The tiles of a layer, which stay as they were saved until they are needed.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use mordant_sim::limits;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A tile's number in the whole map, and how it is flipped. Number 0 is no tile.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
pub(super) struct Gid(pub(super) u32);

impl Gid {
    /// The fourth flag turns a hexagon, and can be left over in any map.
    pub(super) fn number(self) -> u32 {
        self.0 & 0x0fff_ffff
    }

    /// Horizontally, vertically and diagonally.
    pub(super) fn flips(self) -> [bool; 3] {
        [31, 30, 29].map(|bit| self.0 >> bit & 1 == 1)
    }
}

pub(super) enum LayerData {
    Gids(Vec<Gid>),
    Encoded(String),
}

impl LayerData {
    /// The first `count` tiles. An error goes on from "the layer".
    pub(super) fn decode(
        &self,
        encoding: &str,
        compression: &str,
        count: u64,
    ) -> Result<Cow<'_, [Gid]>, String> {
        if count > u64::from(limits::MAP_SIDE).pow(2) {
            return Err(format!("has more than {0} × {0} tiles", limits::MAP_SIDE));
        }
        let gids: Cow<'_, [Gid]> = match (self, encoding) {
            (Self::Gids(gids), _) => gids[..gids.len().min(count as usize)].into(),
            (Self::Encoded(text), "csv") => {
                let words = text.split(',').map(str::trim).take(count as usize);
                let gid = |word: &str| {
                    let start = || word.chars().take(20).collect::<String>();
                    word.parse().map(Gid).map_err(|_| format!("has {:?} for a tile", start()))
                };
                let is_blank = text.trim().is_empty();
                words.filter(|_| !is_blank).map(gid).collect::<Result<_, _>>()?
            }
            (Self::Encoded(text), "base64") => unpack(text, compression, count)?.into(),
            _ => return Err(unknown(encoding)),
        };
        match gids.len() as u64 == count {
            true => Ok(gids),
            false => Err("does not fill its width and height".into()),
        }
    }
}

fn unknown(format: &str) -> String {
    format!("is saved as {format:?}: in Tiled's Map Properties, set Tile Layer Format to CSV")
}

fn unpack(text: &str, compression: &str, count: u64) -> Result<Vec<Gid>, String> {
    let damaged = |why: &dyn fmt::Display| format!("has damaged data: {why}");
    let text: String = text.split_ascii_whitespace().collect();
    let packed = BASE64.decode(text).map_err(|why| damaged(&why))?;
    let reader: Box<dyn Read> = match compression {
        "" => Box::new(&packed[..]),
        "zlib" => Box::new(flate2::bufread::ZlibDecoder::new(&packed[..])),
        "gzip" => Box::new(flate2::bufread::GzDecoder::new(&packed[..])),
        "zstd" => Box::new(zstd::Decoder::with_buffer(&packed[..]).map_err(|why| damaged(&why))?),
        _ => return Err(unknown(compression)),
    };
    // One byte more, so that the reader comes to its checksum.
    let mut bytes = Vec::with_capacity(4 * count as usize + 1);
    reader.take(4 * count + 1).read_to_end(&mut bytes).map_err(|why| damaged(&why))?;
    Ok(bytes.as_chunks().0.iter().map(|word| Gid(u32::from_le_bytes(*word))).collect())
}

/// An untagged enum would first copy the list at eight times its size.
impl<'de> Deserialize<'de> for LayerData {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = LayerData;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a list of tiles, or base64")
            }

            fn visit_str<E>(self, text: &str) -> Result<LayerData, E> {
                Ok(LayerData::Encoded(text.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<LayerData, A::Error> {
                let gids = std::iter::from_fn(|| list.next_element().transpose());
                gids.collect::<Result<_, _>>().map(LayerData::Gids)
            }
        }
        from.deserialize_any(Either)
    }
}

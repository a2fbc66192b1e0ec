//! A snapshot's bytes, which start with the version of its rules.

use serde::{Serialize, Serializer};

use super::{game, v1, v2};
use crate::model::Ruleset;
use crate::store::snapshot::{Snapshot, SnapshotError, invalid};

impl Snapshot {
    /// Its canonical bytes.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("records serialise")
    }

    /// Reads what [`encode`](Self::encode) wrote. The bytes need not be trusted.
    pub fn decode(bytes: &[u8]) -> Result<Self, SnapshotError> {
        let (version, _) = postcard::take_from_bytes(bytes).map_err(invalid)?;
        let rules = Ruleset::of(version).ok_or(SnapshotError::Version(version))?;
        let (first, rest) = postcard::take_from_bytes::<v1::Records>(bytes).map_err(invalid)?;
        let snapshot = first.into_snapshot(rules)?;
        if version == 1 {
            return Ok(snapshot);
        }
        let (second, rest) = postcard::take_from_bytes::<v2::Records>(rest).map_err(invalid)?;
        let game = (!rest.is_empty())
            .then(|| postcard::from_bytes::<game::Record>(rest).map_err(invalid)?.into_state());
        Ok(Self { game: game.transpose()?, ..second.add_to(snapshot) })
    }
}

/// All the records, as one object.
#[derive(Serialize)]
struct Dump<'a> {
    #[serde(flatten)]
    first: v1::Records,
    #[serde(flatten)]
    second: v2::Records,
    #[serde(skip_serializing_if = "Option::is_none")]
    game: Option<game::Dump<'a>>,
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (first, second) = (v1::Records::of(self), v2::Records::of(self));
        match (self.rules.version, self.game.as_ref()) {
            (1, _) => first.serialize(serializer),
            (_, game) if serializer.is_human_readable() => {
                Dump { first, second, game: game.map(game::Dump::of) }.serialize(serializer)
            }
            (_, Some(game)) => (first, second, game::Record::of(game)).serialize(serializer),
            (_, None) => (first, second).serialize(serializer),
        }
    }
}

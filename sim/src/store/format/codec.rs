//! A snapshot's bytes, which start with the version of its rules.

use serde::{Serialize, Serializer};

use super::{v1, v2};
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
        match version {
            1 => Ok(snapshot),
            _ => Ok(postcard::from_bytes::<v2::Records>(rest).map_err(invalid)?.add_to(snapshot)),
        }
    }
}

/// All the records, as one object.
#[derive(Serialize)]
struct Dump {
    #[serde(flatten)]
    first: v1::Records,
    #[serde(flatten)]
    second: v2::Records,
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (first, second) = (v1::Records::of(self), v2::Records::of(self));
        match self.rules.version {
            1 => first.serialize(serializer),
            _ if serializer.is_human_readable() => Dump { first, second }.serialize(serializer),
            _ => (first, second).serialize(serializer),
        }
    }
}

//! A snapshot's bytes, which start with the version of its rules.

use serde::{Serialize, Serializer};

use super::v1;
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
        postcard::from_bytes::<v1::Records>(bytes).map_err(invalid)?.into_snapshot(rules)
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        v1::Records::of(self).serialize(serializer)
    }
}

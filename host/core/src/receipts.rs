//! The replies to calls that had an idempotency key. Each is a row in the commit of the tick that did
//! the call, so after a crash there is either both or neither.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use mordant_sim::CallErrorKind;

use crate::account::Hash;
use crate::journal::Journal;
use crate::limits::{EXPIRED_PER_TICK, RECEIPTS_BYTES};
use crate::request::Reply;
use crate::shared::{HostTick, Receipt, Row, RowKey};

/// What one takes in memory, beside its reply.
const RECEIPT_BYTES: usize = 256;

/// The hashes of a call's idempotency key, and of the rest of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Idempotency {
    pub(crate) key: Hash,
    pub(crate) request: Hash,
}

pub(crate) fn key_reused() -> Reply {
    Err(CallErrorKind::KeyReused.because("that Idempotency-Key was used for another request"))
}

#[derive(Debug, Default)]
pub(crate) struct Receipts {
    by_key: HashMap<Hash, Arc<Receipt>>,
    by_age: BTreeSet<(HostTick, Hash)>,
    bytes: usize,
}

impl Receipts {
    pub(crate) fn load(&mut self, key: Hash, receipt: Arc<Receipt>) {
        self.bytes += RECEIPT_BYTES + receipt.reply.len();
        self.by_age.insert((receipt.at, key));
        self.by_key.insert(key, receipt);
    }

    /// None is dropped early, as its call could then be done twice.
    pub(crate) fn is_full(&self) -> bool {
        self.bytes >= RECEIPTS_BYTES
    }

    /// The reply that a key has had, and the tick that gave it.
    pub(crate) fn reply_to(&self, call: Idempotency) -> Option<(HostTick, Reply)> {
        let Receipt { at, request_hash, reply } = &**self.by_key.get(&call.key)?;
        let lost = |why| Err(CallErrorKind::Invalid.because(format!("its reply is lost: {why}")));
        Some(match *request_hash == call.request {
            true => (*at, postcard::from_bytes(reply).unwrap_or_else(lost)),
            false => (*at, key_reused()),
        })
    }

    pub(crate) fn add(&mut self, call: Idempotency, reply: &Reply, journal: &mut Journal) {
        let reply = postcard::to_stdvec(reply).expect("replies serialise");
        let receipt = Arc::new(Receipt { at: journal.now(), request_hash: call.request, reply });
        journal.put_row(RowKey::Receipt(call.key), Some(Row::Receipt(receipt.clone())));
        self.load(call.key, receipt);
    }

    /// Drops some of those that are from `before` a tick.
    pub(crate) fn trim(&mut self, before: HostTick, journal: &mut Journal) {
        for _ in 0..EXPIRED_PER_TICK {
            let Some(&(_, key)) = self.by_age.first().filter(|it| it.0 < before) else { return };
            self.by_age.pop_first();
            self.bytes -= self.by_key.remove(&key).map_or(0, |it| RECEIPT_BYTES + it.reply.len());
            journal.put_row(RowKey::Receipt(key), None);
        }
    }
}

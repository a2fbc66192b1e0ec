//! When to give a silent connection up, and when and where to try a new one.

/// The host pings every ten seconds, so this long without a byte means that it is not there.
const SILENCE_MS: u64 = 25_000;

/// A handshake that is not answered in this time is not going to be.
const HANDSHAKE_MS: u64 = 10_000;

/// The wait before the first new try. It doubles with each, up to the longest.
const FIRST_WAIT_MS: u64 = 200;
const LONGEST_WAIT_MS: u64 = 4_000;

#[derive(Debug, Default)]
pub(crate) struct Redial {
    /// How many bytes had come in when that last changed, and when it did.
    heard: Option<(u64, u64)>,
    /// Tries since the client was last playing.
    pub(crate) tries: u32,
    due_ms: Option<u64>,
}

impl Redial {
    pub(crate) fn is_silent(&mut self, bytes_in: u64, is_playing: bool, now_ms: u64) -> bool {
        let unchanged = self.heard.filter(|(bytes, _)| *bytes == bytes_in);
        let (_, since_ms) = *self.heard.insert(unchanged.unwrap_or((bytes_in, now_ms)));
        now_ms.saturating_sub(since_ms) >= if is_playing { SILENCE_MS } else { HANDSHAKE_MS }
    }

    /// Starts the wait for a handshake's answer afresh.
    pub(crate) fn go_on(&mut self) {
        *self = Self { tries: self.tries.max(1), ..Self::default() };
    }

    /// A byte of the token stretches each wait by up to a half, so that a crowd does not return in step.
    pub(crate) fn is_due(&mut self, jitter: u8, now_ms: u64) -> bool {
        let wait_ms = LONGEST_WAIT_MS.min(FIRST_WAIT_MS << self.tries.min(16));
        let due_ms =
            *self.due_ms.get_or_insert(now_ms + wait_ms + wait_ms * u64::from(jitter) / 512);
        if now_ms >= due_ms {
            *self = Self { tries: self.tries.saturating_add(1), ..Self::default() };
        }
        now_ms >= due_ms
    }
}

/// The redirects in a row that are followed. A cluster gives up to three.
const REDIRECTS: u32 = 8;

/// The host that a cluster has sent the client to.
#[derive(Debug, Default)]
pub(crate) struct Route {
    addresses: Vec<String>,
    /// Whether the client goes there, and not to the address that it started with.
    is_taken: bool,
    redirects: u32,
}

impl Route {
    pub(crate) fn addresses(&self) -> &[String] {
        if self.is_taken { &self.addresses } else { &[] }
    }

    pub(crate) fn redirect(&mut self, addresses: Vec<String>) {
        *self = Self { addresses, is_taken: true, redirects: self.redirects + 1 };
    }

    pub(crate) fn is_known(&self) -> bool {
        !self.addresses.is_empty() && self.redirects <= REDIRECTS
    }

    /// That host may be gone for good, so after a first try the two addresses take turns.
    pub(crate) fn try_again(&mut self, is_first_try: bool) {
        self.is_taken ^= !is_first_try;
        self.redirects = 0;
    }

    pub(crate) fn arrive(&mut self) {
        self.addresses.retain(|_| self.is_taken);
        self.redirects = 0;
    }
}

//! How players prove that they have an account.

use std::fmt::Debug;
use std::sync::Arc;

/// What a good ticket says.
#[derive(Clone, Debug, Default)]
pub struct Ticket {
    /// The account.
    pub subject: String,
    /// What to call a new player who gives no name.
    pub name: Option<String>,
    /// When it was issued, in seconds since 1970 began in UTC.
    pub issued_s: Option<u64>,
}

/// Checks tickets, on the tick's thread.
pub trait Verifier: Debug + Send + Sync {
    /// An error is told to the client and logged, so it must hold nothing of the ticket.
    fn verify(&self, ticket: &str) -> Result<Ticket, String>;

    /// The most that a check takes, in about tenths of a millisecond.
    fn cost(&self) -> u32;
}

/// Who may log in. By default anyone may, and no ticket is taken.
#[derive(Clone, Debug, Default)]
pub struct Auth {
    /// What checks tickets.
    pub verifier: Option<Arc<dyn Verifier>>,
    /// Whether those who have no account are refused.
    pub refuses_guests: bool,
}

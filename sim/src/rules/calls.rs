//! What a tick knows of the hooks that it is running.

use std::collections::VecDeque;

use crate::model::{Account, Hook, IdMap, PlayerId, Task, Value};

#[derive(Clone, Debug, Default)]
pub(super) struct Calls {
    /// What has been set off, and waits for the hook or input that did so to end. Each has its place
    /// in its chain.
    pub(super) deferred: VecDeque<(u16, Task)>,
    /// How many hooks in a row led to what is running now.
    pub(super) chain: u16,
    /// How many hooks are running now, one inside another.
    pub(super) nesting: u8,
    /// What this part of the tick has left for anyone's hooks.
    pub(super) ops_left: i64,
    /// Whether a join has been put off. The later ones wait too, as ids must rise.
    pub(super) joins_wait: bool,
    /// The same for letters, which keep their order.
    pub(super) letters_wait: bool,
    /// What the last hook that ended well gave, if it [has an answer](Hook::has_an_answer).
    pub(super) answer: Value,
    /// Whether what is running is Rust that no script pays for.
    pub(super) is_unmetered: bool,
    /// If the game is watched, a hash of the tick's start and of all that its Rust has done since.
    pub(super) trail: Option<u64>,
    /// The player whom the call that is running is about.
    pub(super) caller: Option<PlayerId>,

    /// Who pays for what is running now.
    pub(super) account: Account,
    /// What each account has for itself alone, and what each has taken of that.
    pub(super) share: i64,
    pub(super) taken: IdMap<Option<PlayerId>, i64>,
    /// What the tick's hooks have taken in all.
    pub(super) spent: i64,
    /// Whether what is running gets whole hooks, whatever is left; and whether the next join does.
    pub(super) is_whole: bool,
    pub(super) is_join_whole: bool,
    /// Whether a hook of the action that is running has lacked the budget to end.
    pub(super) is_short: bool,

    /// Under rules 1, the first hook that was left out, and how many were.
    pub(super) skipped: Option<(Hook, usize)>,
}

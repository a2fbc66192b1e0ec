//! Who has the key, and how often they may ask.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Instant;

use hyper::header::AUTHORIZATION;
use hyper::{HeaderMap, StatusCode};
use mordant_core::{Secret, is_within_rate, subscriber};

use super::message::Failure;
use super::server::Caller;

/// An address may give so many wrong keys at once, and then one each so often.
const GUESSES: u64 = 20;
const GUESS_US: u64 = 3_000_000;

/// Nobody guesses a key as long as this, so it is taken whatever others at its address have tried.
const STRONG_KEY_BYTES: usize = 32;

/// The addresses that are remembered. Past that, all guessers are forgiven.
const ADDRESSES: usize = 10_000;

pub(crate) struct Guard {
    keys: Vec<Secret>,
    per_second: u64,
    start: Instant,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    due_us: u64,
    /// Until when each address's wrong keys count. One that has given the right key has none, so that
    /// strangers behind the same proxy cannot lock it out.
    guesses_us: HashMap<IpAddr, Option<u64>>,
}

impl Guard {
    pub(crate) fn new(keys: Vec<Secret>, per_second: u64) -> Self {
        Self { keys, per_second, start: Instant::now(), state: RefCell::default() }
    }

    /// Lets in a request that has one of the keys, unless there have been too many.
    pub(crate) fn check(&self, headers: &HeaderMap, caller: &Caller) -> Result<(), Failure> {
        let wrong = |why| Failure::new(StatusCode::UNAUTHORIZED, "unauthorized", why);
        let too_many = |why| Failure::new(StatusCode::TOO_MANY_REQUESTS, "too_many", why);
        let header = headers.get(AUTHORIZATION).and_then(|it| str::from_utf8(it.as_bytes()).ok());
        let key = header
            .and_then(|it| it.split_once(' '))
            .filter(|it| it.0.eq_ignore_ascii_case("bearer"));
        let (_, key) =
            key.ok_or_else(|| wrong("this takes `Authorization: Bearer` and host.api_key"))?;

        let (state, now_us) =
            (&mut *self.state.borrow_mut(), self.start.elapsed().as_micros() as u64);
        if state.guesses_us.len() >= ADDRESSES {
            state.guesses_us.clear();
        }
        let guesses_us = state.guesses_us.entry(subscriber(caller.ip)).or_insert(Some(0));
        let is_right = self.keys.iter().fold(false, |any, it| any | it.is(key));
        let may_guess = |it: &mut u64| is_within_rate(it, now_us, GUESS_US, GUESSES);
        if !(is_right && key.len() >= STRONG_KEY_BYTES || guesses_us.as_mut().is_none_or(may_guess))
        {
            return Err(too_many("your address has given too many wrong keys"));
        }
        if !is_right {
            return Err(wrong("that is not the key"));
        }
        *guesses_us = None;
        caller.has_key.set(true);
        let is_within =
            is_within_rate(&mut state.due_us, now_us, 1_000_000 / self.per_second, self.per_second);
        is_within.then_some(()).ok_or_else(|| too_many("too many requests (limits.api_per_second)"))
    }
}

//! Letters from other rooms. Each stays until the world has taken or refused it, and they go in order.

use std::collections::VecDeque;
use std::sync::Arc;

use mordant_sim::{Input, Letter, PlayerId, Refusal, Traveller};

use crate::limits::LETTERS_PER_TICK;
use crate::shared::traveller_in;

/// A letter on its way.
#[derive(Clone, Debug)]
pub(crate) struct Envelope {
    /// Its key in the world file.
    pub(crate) number: u64,
    pub(crate) letter: Arc<Letter>,
    /// Whether it was on its way when the host last stopped.
    pub(crate) is_recovered: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Inbox {
    waiting: VecDeque<Envelope>,
    /// The places of those in the inputs of the tick in progress.
    offered: std::ops::Range<usize>,
    /// How many the last tick took. A busy world is offered few, as each offer is recorded.
    pace: Option<usize>,
}

impl Inbox {
    pub(crate) fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(crate) fn traveller(&self, player: PlayerId) -> Option<&Traveller> {
        self.waiting
            .iter()
            .filter_map(|it| traveller_in(&it.letter))
            .find(|it| it.player() == player)
    }

    pub(crate) fn push(&mut self, envelope: Envelope) {
        self.waiting.push_back(envelope);
    }

    /// Adds the oldest to a tick's inputs.
    pub(super) fn offer(&mut self, inputs: &mut Vec<Input>) {
        let (first, most) =
            (inputs.len(), self.pace.map_or(LETTERS_PER_TICK, |taken| 2 * taken + 1));
        let letters = self.waiting.iter().take(most.min(LETTERS_PER_TICK));
        inputs.extend(letters.map(|it| Input::Receive(it.letter.clone())));
        self.offered = first..inputs.len();
    }

    /// Takes out those that the tick has dealt with, each with its refusal, if any.
    pub(super) fn settle(
        &mut self,
        refusal_of: impl Fn(usize) -> Option<Refusal>,
    ) -> Vec<(Envelope, Option<Refusal>)> {
        let offered = std::mem::take(&mut self.offered);
        let (count, verdicts) = (offered.len(), offered.map(refusal_of));
        let dealt_with = verdicts.take_while(|why| *why != Some(Refusal::Busy));
        let done: Vec<_> =
            dealt_with.filter_map(|why| Some((self.waiting.pop_front()?, why))).collect();
        if count > 0 {
            self.pace = (done.len() < count || !self.waiting.is_empty()).then_some(done.len());
        }
        done
    }
}

//! A slow network, from a seed.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use mordant_protocol::Link;
use mordant_sim::Random;

/// A link whose bytes are cut anywhere and arrive late, both ways, but whole and in order, as
/// over TCP. It has no clock: time passes in [`advance`](Self::advance).
#[derive(Debug)]
pub struct Lagged<L> {
    link: L,
    weather: Weather,
    up: Lane,
    down: Lane,
    open: bool,
}

#[derive(Debug)]
struct Weather {
    now_ms: u64,
    delay_ms: RangeInclusive<u64>,
    random: Random,
}

/// Pieces on their way, each with its time of arrival. A piece waits for those ahead of it.
#[derive(Debug, Default)]
struct Lane(VecDeque<(u64, Vec<u8>)>);

impl Lane {
    fn push(&mut self, bytes: &[u8], weather: &mut Weather) {
        let (least, most) = (*weather.delay_ms.start(), *weather.delay_ms.end());
        let (front, back) = bytes.split_at(weather.random.below(bytes.len() as u64) as usize);
        for piece in [front, back] {
            let delay_ms = least + weather.random.below(most.saturating_sub(least) + 1);
            self.0.push_back((weather.now_ms + delay_ms, piece.to_vec()));
        }
    }

    fn deliver(&mut self, now_ms: u64, mut take: impl FnMut(&[u8])) {
        while let Some((_, piece)) = self.0.pop_front_if(|(at_ms, _)| *at_ms <= now_ms) {
            take(&piece);
        }
    }
}

impl<L: Link> Lagged<L> {
    /// Delays each piece that passes over `link` by a random time in `delay_ms`.
    pub fn new(link: L, delay_ms: RangeInclusive<u64>, seed: u64) -> Self {
        let weather = Weather { now_ms: 0, delay_ms, random: Random::new(seed) };
        Self { link, weather, up: Lane::default(), down: Lane::default(), open: true }
    }

    /// Changes the delay of the pieces that are yet to set out.
    pub fn set_delay(&mut self, delay_ms: RangeInclusive<u64>) {
        self.weather.delay_ms = delay_ms;
    }

    /// Moves time on, and with it the bytes.
    pub fn advance(&mut self, now_ms: u64) {
        self.weather.now_ms = now_ms;
        self.up.deliver(now_ms, |piece| self.link.write(piece));
        self.open = self.link.read(&mut |bytes| self.down.push(bytes, &mut self.weather));
    }
}

impl<L: Link> Link for Lagged<L> {
    fn write(&mut self, bytes: &[u8]) {
        self.up.push(bytes, &mut self.weather);
    }

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool {
        self.down.deliver(self.weather.now_ms, take);
        self.open || !self.down.0.is_empty()
    }
}

//! A recording, played at any speed and from anywhere.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use mordant_client::View;
use mordant_host::{Crash, Moment, Recording};
use mordant_protocol::TickRecord;
use mordant_sim::{PlayerId, Snapshot, Tick, UnitId, World};
use mordant_store::Mark;

pub(crate) const SPEEDS: [f32; 9] = [0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0];

/// A frame spends this long on ticks. A long way takes several frames.
const FRAME_WORK: Duration = Duration::from_millis(8);

/// The world is copied this often, and so many copies are kept, so that a step back is quick.
const KEYFRAME_TICKS: u64 = 100;
const KEYFRAMES: usize = 16;

const READ_TICKS: usize = 64;

pub(crate) struct Replay {
    recording: Recording,
    pub(crate) world: World,
    /// It waits while the world is on its way to a far tick.
    pub(crate) view: View,
    pub(crate) target: Tick,
    pub(crate) is_paused: bool,
    pub(crate) speed: usize,
    pub(crate) reloads: Vec<Tick>,
    /// Why it cannot go on from here.
    pub(crate) trouble: Option<String>,
    upcoming: VecDeque<TickRecord>,
    keyframes: VecDeque<Snapshot>,
    owed_ticks: f32,
    /// The time by which units glide. It runs at the replay's speed.
    shown_ms: f64,
}

impl Replay {
    /// From a moment that is given, it starts paused.
    pub(crate) fn open(path: &Path, room: Option<&str>, at: Option<Moment>) -> Result<Self> {
        let recording = room.into_iter().try_fold(Recording::open(path)?, Recording::room)?;
        let target = recording.find(at.unwrap_or(Moment::Start))?;
        let (world, mut view) = (recording.world_at(target)?, View::default());
        view.mirror(&world);
        let marks = recording.marks().iter().copied();
        Ok(Self {
            reloads: marks
                .filter_map(|(tick, mark)| (mark == Mark::Reload).then_some(tick))
                .collect(),
            recording,
            world,
            view,
            target,
            is_paused: at.is_some(),
            speed: SPEEDS.iter().position(|speed| *speed == 1.0).expect("it is listed"),
            trouble: None,
            upcoming: VecDeque::new(),
            keyframes: VecDeque::new(),
            owed_ticks: 0.0,
            shown_ms: 0.0,
        })
    }

    /// The player whose screen is shown: that of the selected unit, or else nobody.
    pub(crate) fn owner_of(&self, selection: &BTreeSet<UnitId>) -> PlayerId {
        selection.first().and_then(|id| self.world.unit(*id)?.owner).unwrap_or_default()
    }

    pub(crate) fn speed(&self) -> f32 {
        SPEEDS[self.speed]
    }

    pub(crate) fn change_speed(&mut self, steps: isize) {
        self.speed = self.speed.saturating_add_signed(steps).min(SPEEDS.len() - 1);
    }

    pub(crate) fn span(&self) -> (Tick, Tick) {
        (self.recording.first_tick(), self.recording.last_tick())
    }

    pub(crate) fn seek(&mut self, tick: Tick) {
        let (from, tick) = (self.world.current_tick(), tick.clamp(self.span().0, self.span().1));
        if std::mem::replace(&mut self.target, tick) != tick
            && !(from.0..from.0 + KEYFRAME_TICKS).contains(&tick.0)
        {
            self.trouble = self.jump().err().map(|error| error.to_string());
        }
    }

    /// Starts from the nearest copy before the target, unless the world is nearer as it is.
    fn jump(&mut self) -> Result<()> {
        let stored = self.recording.snapshot_before(self.target)?;
        let copies = self.keyframes.iter().chain([&stored]).filter(|it| it.tick() <= self.target);
        let start = copies.max_by_key(|it| it.tick()).unwrap_or(&stored);
        if self.trouble.is_some()
            || !(start.tick()..=self.target).contains(&self.world.current_tick())
        {
            self.world = World::restore(start)?;
            self.upcoming.clear();
        }
        Ok(())
    }

    pub(crate) fn advance(&mut self, elapsed_ms: u64) {
        self.shown_ms += elapsed_ms as f64 * f64::from(self.speed().max(self.is_paused.into()));
        self.view.set_time(self.shown_ms as u64);
        if !self.is_paused && self.world.current_tick() == self.target {
            let rate = f32::from(self.world.settings().tick_rate) * self.speed();
            self.owed_ticks += rate * elapsed_ms.min(100) as f32 / 1000.0;
            self.target = self.span().1.min(Tick(self.target.0 + self.owed_ticks as u64));
            (self.owed_ticks, self.is_paused) =
                (self.owed_ticks.fract(), self.target == self.span().1);
        }
        let start = Instant::now();
        while self.world.current_tick() < self.target
            && self.trouble.is_none()
            && start.elapsed() < FRAME_WORK
        {
            self.trouble = self.step().err().map(|error| error.to_string());
        }
        if self.world.current_tick() == self.target && self.view.tick() != self.target {
            self.view.mirror(&self.world);
        }
    }

    fn step(&mut self) -> Result<()> {
        let tick = self.world.current_tick();
        if self.upcoming.is_empty() {
            self.upcoming =
                self.recording.ticks_after(tick).take(READ_TICKS).collect::<Result<_, _>>()?;
        }
        if tick.0.is_multiple_of(KEYFRAME_TICKS)
            && self.keyframes.iter().all(|it| it.tick() != tick)
        {
            self.keyframes.drain(..self.keyframes.len().saturating_sub(KEYFRAMES - 1));
            self.keyframes.push_back(self.world.snapshot());
        }
        let record = self.upcoming.pop_front().context("a tick is missing")?;
        self.world.check_game(&record.inputs)?;
        Crash::catch(&mut self.world, &record.inputs)?;
        ensure!(record.agrees_with(&self.world), "the recording diverges at tick {}", tick.0 + 1);
        if self.view.tick() == tick && self.target.0 - tick.0 < KEYFRAME_TICKS {
            self.view.follow(&self.world);
        }
        Ok(())
    }
}

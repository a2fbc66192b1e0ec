//! The core, wired to its transports and its world file.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use mordant_core::{
    Core, Counts, Delivery, Door, DoorId, HostTick, Limits, Opening, Packed, Peer, message_of,
};
use mordant_protocol::{ShutdownReason, Transport};
use mordant_sim::{Input, PlayerId, RULES_VERSION, World};
use mordant_store::{FileError, Recording, SnapshotCost, WorldFile, Writer};

use crate::error::HostError;
use crate::{stopwatch, upgrade};

/// A running world. Its owner keeps the time, and calls [`tick`](Self::tick).
///
/// The world file is written on a thread of its own, which unparks the thread that made the host
/// after each commit. Calling [`deliver`](Self::deliver) then sends that tick's frames at once.
pub struct Host {
    core: Core,
    /// By door. A door that has been closed has none.
    transports: Vec<Option<Box<dyn Transport + Send>>>,
    /// Transports that are sending their last bytes.
    retiring: Vec<Box<dyn Transport + Send>>,
    writer: Option<Writer>,
    /// The thread that is making a snapshot ready for replicas.
    packer: Option<JoinHandle<Packed>>,
    /// Why it runs no more ticks, if it could not start or has panicked.
    failure: Option<HostError>,
    /// As of the last tick.
    now_ms: u64,
    /// The time spent on the last tick, until that is added to `tick_ns`.
    busy: Option<Duration>,
    tick_ns: Histogram<u64>,
    last_tick: Duration,
    parts: stopwatch::Parts,
}

impl Host {
    /// A host with no doors, for a world of your own making. [`open`](Self::open) is the way to
    /// carry on with a stored one. Here too, the rooms, tokens and bans in `file` hold, and a world under
    /// older rules goes to the newest. If that cannot be done, [`tick`](Self::tick) says why.
    ///
    /// # Panics
    ///
    /// If `file` does not end at the tick that `world` is at, or the system has no random numbers.
    pub fn new(
        world: World,
        mut opening: Opening,
        limits: Limits,
        mut file: Option<WorldFile>,
    ) -> Self {
        let follows = file.as_ref().is_none_or(|file| file.last_tick() == world.current_tick());
        assert!(follows, "the world file is not this world's");
        match complete(&mut opening, &world, file.as_mut()) {
            Ok(()) => Self::start(world, opening, limits, file),
            Err(why) => {
                Self { failure: Some(why), ..Self::start(world, Opening::default(), limits, None) }
            }
        }
    }

    pub(crate) fn start(
        world: World,
        opening: Opening,
        limits: Limits,
        file: Option<WorldFile>,
    ) -> Self {
        let mut entropy = [0; 32];
        getrandom::fill(&mut entropy).expect("the system gives random numbers");
        let stored = opening.stored.host_tick.max(HostTick(world.current_tick().0));
        let mut core = Core::new(world, opening, limits, file.is_some(), entropy);
        core.set_probe(stopwatch::enter);
        Self {
            core,
            last_tick: Duration::ZERO,
            parts: Vec::new(),
            writer: file.map(|file| Writer::start(file, stored)),
            packer: None,
            failure: None,
            transports: Vec::new(),
            retiring: Vec::new(),
            now_ms: 0,
            busy: None,
            tick_ns: Histogram::new_with_max(3600 * 1_000_000_000, 3)
                .expect("the bounds are valid"),
        }
    }

    /// The first room's world, as of the last tick. [`Core::rooms`] has all.
    pub fn world(&self) -> &World {
        self.core.world()
    }

    /// Its logic.
    pub fn core(&self) -> &Core {
        &self.core
    }

    /// The same, for an operator's orders. Leave its ticks, commits and output to the host.
    pub fn core_mut(&mut self) -> &mut Core {
        &mut self.core
    }

    /// What it has and has done.
    pub fn counts(&self) -> Counts {
        self.core.counts()
    }

    /// The time of each tick so far, in nanoseconds, as for [`Self::last_tick`].
    #[doc(hidden)]
    pub fn tick_ns(&mut self) -> &Histogram<u64> {
        if let Some(busy) = self.busy.take() {
            self.tick_ns.saturating_record(busy.as_nanos() as u64);
            self.last_tick = busy;
        }
        &self.tick_ns
    }

    /// Takes those times, and starts them and the parts afresh.
    #[doc(hidden)]
    pub fn take_tick_ns(&mut self) -> Histogram<u64> {
        let times = self.tick_ns().clone();
        self.parts.clear();
        self.tick_ns.reset();
        times
    }

    /// The time of the last tick, from reading input to handing the bytes to the transports, without
    /// the wait for storage. Its frames may yet be waiting for that.
    pub fn last_tick(&mut self) -> Duration {
        self.tick_ns();
        self.last_tick
    }

    /// Where the time of all ticks has gone: `input`, `movement`, `paths`, each hook by its name,
    /// `hash`, `views`, `encoding`, `storage` and `sending`.
    pub fn parts(&self) -> &[(&'static str, Duration)] {
        &self.parts
    }

    /// How many commits wait for the disk, and how long the last one took. With no file, nothing.
    pub fn storage_lag(&self) -> Option<(usize, Duration)> {
        self.writer.as_ref().map(Writer::lag)
    }

    /// What the last snapshot has cost beside the ticks, once one has been stored.
    #[doc(hidden)]
    pub fn last_snapshot(&self) -> Option<SnapshotCost> {
        self.writer.as_ref()?.last_snapshot()
    }

    /// See [`Core::set_time`].
    pub fn set_time(&mut self, utc_s: u64) {
        self.core.set_time(utc_s);
    }

    /// See [`Core::submit`].
    pub fn submit(&mut self, input: Input) {
        self.core.submit(input);
    }

    /// See [`Core::waiting_for`].
    pub fn waiting_for(&self) -> Option<PlayerId> {
        self.core.waiting_for()
    }

    /// Lets clients in through a transport.
    pub fn plug(&mut self, transport: impl Transport + Send + 'static, door: Door) -> DoorId {
        self.transports.push(Some(Box::new(transport)));
        self.core.open_door(door)
    }

    /// Sends a door's clients what is held for them, then the reason, and closes it.
    pub fn unplug(&mut self, door: DoorId, reason: ShutdownReason) -> Result<(), FileError> {
        let stored = self.settle();
        // Those who have connected since the last tick are told too.
        self.poll(door);
        self.core.close_door(door, reason);
        self.send();
        if let Some(mut transport) = self.transports[door.0 as usize].take() {
            transport.shut_down();
            self.retiring.push(transport);
        }
        stored
    }

    /// Reads what has arrived and runs one tick. While storage is too far behind, or the match
    /// waits for a player, it runs none and returns false.
    /// `now_ms` is any clock that never runs backwards.
    pub fn tick(&mut self, now_ms: u64) -> Result<bool, HostError> {
        self.failure.clone().map_or(Ok(()), Err)?;
        catch_unwind(AssertUnwindSafe(|| self.run_tick(now_ms)))
            .unwrap_or_else(|panic| Err(self.record_panic(&*panic)))
    }

    /// Stores a crash record for a panic outside the simulation. No more ticks are run.
    #[doc(hidden)]
    pub fn record_panic(&mut self, panic: &(dyn Any + Send)) -> HostError {
        self.core.record_panic(format!("in the host around it: {}", message_of(panic)));
        self.store();
        // Whatever panicked may do so again before the host is finished.
        _ = self.writer.as_mut().map(Writer::wait);
        let crash = self.core.crash().expect("it has just been given one");
        self.failure.insert(crash.clone().into()).clone()
    }

    fn run_tick(&mut self, now_ms: u64) -> Result<bool, HostError> {
        self.deliver()?;
        if self.core.is_backed_up() {
            return Ok(false);
        }
        self.tick_ns();
        let start = Instant::now();
        stopwatch::enter("input");
        self.retiring.retain_mut(|transport| !transport.shut_down());
        self.now_ms = now_ms;
        (0..self.transports.len()).for_each(|door| self.poll(DoorId(door as u32)));
        self.collect_packed(false);
        let has_run = self.core.tick(now_ms);
        self.store();
        if let Some(packing) = self.core.poll_packing() {
            self.packer = Some(std::thread::spawn(|| packing.run()));
        }
        stopwatch::stop(&mut self.parts);
        self.busy = has_run.then(|| start.elapsed());
        self.deliver()?;
        self.core.crash().map_or(Ok(has_run), |crash| Err(crash.clone().into()))
    }

    /// Sends the frames of the ticks that are stored by now.
    pub fn deliver(&mut self) -> Result<(), FileError> {
        if let Some(writer) = &mut self.writer {
            self.core.committed(writer.poll()?);
        }
        self.send();
        Ok(())
    }

    /// Waits until all that was asked for is stored or packed, and sends the frames.
    pub fn settle(&mut self) -> Result<(), FileError> {
        self.collect_packed(true);
        self.store();
        self.writer.iter_mut().try_for_each(Writer::wait)?;
        self.deliver()
    }

    /// Tells every client, finishes the world file, and gives the last bytes time to leave.
    pub fn finish(mut self) -> Result<(), FileError> {
        self.core.checkpoint();
        let doors = (0..self.transports.len()).map(|door| DoorId(door as u32));
        // After a failure too, every client is told; and in the way that has it try to come back.
        let has_failed = self.settle().is_err() || self.core.crash().is_some();
        let reason = if has_failed { ShutdownReason::MAINTENANCE } else { ShutdownReason::EXIT };
        let outcomes: Vec<_> = doors.map(|door| self.unplug(door, reason)).collect();
        let stored = self.settle().and(self.writer.take().map_or(Ok(()), Writer::finish));
        while !self.retiring.iter_mut().all(|transport| transport.shut_down()) {
            std::thread::sleep(Duration::from_millis(5));
        }
        outcomes.into_iter().collect::<Result<(), _>>().and(stored)
    }

    fn collect_packed(&mut self, wait: bool) {
        if let Some(packer) = self.packer.take_if(|packer| wait || packer.is_finished()) {
            self.core
                .packed(packer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    }

    fn poll(&mut self, door: DoorId) {
        if let Some(transport) = &mut self.transports[door.0 as usize] {
            transport.poll(&mut |conn, it| self.core.handle(self.now_ms, Peer { door, conn }, it));
        }
    }

    fn store(&mut self) {
        if let Some((writer, commit)) = self.writer.as_mut().zip(self.core.poll_commit()) {
            writer.store(commit);
        }
    }

    fn send(&mut self) {
        let start = Instant::now();
        stopwatch::enter("sending");
        self.core.poll_deliveries(|Delivery { door, bytes, spans, then_close }| {
            if let Some(transport) = &mut self.transports[door.0 as usize] {
                transport.send_batch(bytes, spans);
                then_close.into_iter().for_each(|conn| transport.close(conn));
            }
        });
        stopwatch::stop(&mut self.parts);
        self.busy.iter_mut().for_each(|busy| *busy += start.elapsed());
    }
}

/// Adds to an opening what only the world and its file can tell.
fn complete(
    opening: &mut Opening,
    world: &World,
    file: Option<&mut WorldFile>,
) -> Result<(), HostError> {
    let has_players = world.present_players().next().is_some();
    if file.is_some() && has_players && !opening.inputs.contains(&Input::Restart) {
        opening.inputs.push(Input::Restart);
    }
    let outdated = file.as_ref().filter(|_| world.rules_version() < RULES_VERSION);
    let recording = outdated.map(|file| Recording::open(file.path())).transpose()?;
    upgrade::prepare(world, &mut opening.inputs, recording.as_ref(), false)?;
    let Some(file) = file else { return Ok(()) };
    if opening.accounts.is_empty() {
        opening.accounts = file.take_accounts();
    }
    if opening.stored.host_tick == HostTick(0) {
        opening.stored = file.take_stored();
    }
    let kept = file.waiting().iter().filter(|input| !opening.after_match.contains(input));
    opening.after_match = kept.chain(&opening.after_match).cloned().collect();
    Ok(file.set_waiting(&opening.after_match)?)
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("counts", &self.counts()).finish_non_exhaustive()
    }
}

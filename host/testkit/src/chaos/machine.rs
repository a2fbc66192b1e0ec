//! The machine that the host runs on: a shell around the real core and the real world file, whose
//! disk, port and clocks are simulated.

use std::collections::VecDeque;
use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use mordant_core::{Commit, Core, Door, DoorId, HostTick, Opening, Output, Packing, Peer, RowKey};
use mordant_protocol::{Arrival, ShutdownReason, Transport};
use mordant_runtime::Config;
use mordant_sim::{Input, PlayerId, Random, Tick, World};
use mordant_store::{FileError, Recording, SimDisk, SnapshotJob, WorldFile};
use mordant_transport_mem::{Dialer, MemLink, MemTransport};

use super::faults::{Fault, Luck};
use super::judge::Judge;
use crate::START_UTC_S;

const HOUR_MS: u64 = 3_600_000;

/// The core lets 400 ticks wait for the disk, and ticks that are stored together make it a few more.
const WAITING_TICKS: usize = 402;

struct Port {
    door: DoorId,
    transport: MemTransport,
    dialer: Dialer,
}

struct Process {
    core: Core,
    file: WorldFile,
    /// Absent while it is stopped.
    port: Option<Port>,
    commits: VecDeque<Commit>,
    packing: Option<(u64, Packing)>,
    /// Snapshots that are being packed for the file, and when they will be.
    job: Option<(u64, SnapshotJob)>,
}

pub(super) struct Machine {
    config: Config,
    pub(super) judge: Judge,
    disk: SimDisk,
    /// What was being written when the process last ended. Any of it may have been stored.
    in_doubt: Vec<Commit>,
    /// Whether the file is to keep each letter that has been delivered, so that the judge has something to find.
    plants_fault: bool,
    process: Option<Process>,
    /// After a power cut, clients hear nothing until the machine is back.
    dead_port: Option<Port>,
    ports: u64,
    /// When the host starts again, or opens its port again.
    back_ms: u64,
    /// The time of a commit, and when the disk is next done with one.
    commit_ms: u64,
    disk_due_ms: u64,
    /// What will make a write fail.
    doom: Option<Fault>,
    /// How far the steady clock and the time of day have jumped.
    jumped_ms: u64,
    start_utc_s: u64,
}

impl Machine {
    pub(super) fn new(
        config: Config,
        seed: u64,
        plants_fault: bool,
        luck: &mut Luck,
    ) -> Result<Self> {
        let mut setup = config.setup(config.load_script()?, seed)?;
        setup.has_distinct_ids = true;
        let (world, disk, mut opening) =
            (World::new(setup)?, SimDisk::default(), Opening::default());
        let mut file = WorldFile::on(&disk, None)?;
        file.append(&[Commit::snapshot_of(&world)])?;
        opening.plan = config.plan(None)?;
        let mut machine = Self {
            judge: Judge::new(world.clone()),
            in_doubt: Vec::new(),
            plants_fault,
            config,
            disk,
            process: None,
            dead_port: None,
            ports: 0,
            back_ms: 0,
            commit_ms: luck.pick(&[0, 120, 250, 250]),
            disk_due_ms: 0,
            doom: None,
            jumped_ms: 0,
            start_utc_s: START_UTC_S,
        };
        machine.start(world, opening, file, luck);
        Ok(machine)
    }

    pub(super) fn core(&mut self) -> Option<&mut Core> {
        self.process.as_mut().map(|process| &mut process.core)
    }

    pub(super) fn connect(&self, from: IpAddr) -> Option<MemLink> {
        Some(self.process.as_ref()?.port.as_ref()?.dialer.connect_from(Some(from)))
    }

    fn start(&mut self, world: World, mut opening: Opening, file: WorldFile, luck: &mut Luck) {
        let setups =
            opening.plan.zones.iter_mut().map(|it| &mut it.setup).chain(&mut opening.plan.room);
        setups.for_each(|setup| setup.has_distinct_ids = true);
        let core = Core::new(world, opening, self.config.limits, true, luck.bytes());
        let file = file.keeping(self.config.history);
        self.process = Some(Process {
            core,
            file,
            port: None,
            commits: VecDeque::new(),
            packing: None,
            job: None,
        });
        self.open_port();
    }

    fn open_port(&mut self) {
        if let Some(process) = self.process.as_mut().filter(|it| it.port.is_none()) {
            let (transport, dialer) =
                mordant_transport_mem::listen(self.config.limits.send_queue_bytes);
            process.port =
                Some(Port { door: process.core.open_door(Door::default()), transport, dialer });
            self.ports += 1;
        }
    }

    /// Starts the host on the file that its last run left.
    fn recover(&mut self, luck: &mut Luck, is_calm: bool) -> Result<()> {
        self.dead_port = None;
        let recording = Recording::on(&self.disk)?;
        let (last, stored) = (recording.last_tick(), recording.recover()?);
        let world = recording.world_at(last)?;
        self.catch_up(stored.host_tick)?;
        self.judge.ledger.check_recovered(&world, &stored)?;

        let is_doomed = !is_calm && luck.one_in(6);
        if is_doomed {
            self.disk.fail_after(luck.within(0..=8));
        }
        let file = match WorldFile::on(&self.disk, Some(last)) {
            Err(_) if is_doomed => {
                luck.count(Fault::RecoveryCrash);
                self.cut_power(luck);
                return Ok(());
            }
            file => file?,
        };
        self.disk.mend();
        let mut opening = self.config.resume_all(&world, &[], stored)?.0;
        opening.inputs.insert(0, Input::Time(self.start_utc_s + luck.now_ms / 1000));
        opening.accounts = recording.accounts()?;
        self.start(world, opening, file, luck);
        Ok(())
    }

    /// Has the judge follow what was stored with no word of it, in a file that ends at `last`.
    fn catch_up(&mut self, last: HostTick) -> Result<()> {
        let seen = self.judge.ledger.host_tick;
        ensure!(
            seen <= last,
            "the file ends at tick {}, and clients have seen tick {}",
            last.0,
            seen.0
        );
        for commit in std::mem::take(&mut self.in_doubt).iter().filter(|it| it.host_tick <= last) {
            while self.judge.ledger.follow(commit)? {}
        }
        Ok(())
    }

    /// Kills the host, and puts a cut from some earlier tick in place of its file. Gives the players
    /// who have a token in that, and the names that have none.
    pub(super) fn serve_a_cut(&mut self, luck: &mut Luck) -> Result<(Vec<PlayerId>, Vec<String>)> {
        self.end_process(SimDisk::holding(self.disk.bytes()), luck);
        let (recording, folder) = (Recording::on(&self.disk)?, tempfile::tempdir()?);
        self.catch_up(recording.recover()?.host_tick)?;
        let (first, last, path) =
            (recording.first_tick().0, recording.last_tick().0, folder.path().join("cut"));
        let to = luck.within(first.max(last.saturating_sub(200))..=last);
        let locked_out = recording.cut(Tick(luck.within(first..=to)), Tick(to), &path)?;
        self.disk = SimDisk::holding(std::fs::read(path)?);
        let cut = Recording::on(&self.disk)?;
        self.judge.ledger.check_recovered(&cut.world_at(Tick(to))?, &cut.recover()?)?;
        luck.count(Fault::Cut);
        Ok((cut.accounts()?.into_iter().map(|it| it.0).collect(), locked_out))
    }

    /// Does what the host does in the time of one tick.
    pub(super) fn run(&mut self, luck: &mut Luck, is_calm: bool) -> Result<()> {
        if luck.now_ms >= self.back_ms {
            match self.process {
                Some(_) => self.open_port(),
                None => self.recover(luck, is_calm)?,
            }
        }
        if self.process.as_ref().is_some_and(|it| !it.core.is_backed_up()) {
            self.poll(luck)?;
            self.tick(luck)?;
        }
        self.send()?;
        if luck.now_ms >= self.disk_due_ms {
            self.disk_due_ms = luck.now_ms + self.commit_ms;
            self.store(luck)?;
        }
        Ok(())
    }

    fn poll(&mut self, luck: &Luck) -> Result<()> {
        let Some(Process { core, port: Some(port), .. }) = &mut self.process else { return Ok(()) };
        let (waiting, mut clients) = (core.waiting_inputs(), core.counts().clients);
        port.transport.poll(&mut |conn, arrival| {
            clients += usize::from(matches!(arrival, Arrival::Opened(_)));
            self.judge.hear_arrival((self.ports, conn), arrival);
            core.handle(luck.now_ms + self.jumped_ms, Peer { door: port.door, conn }, arrival);
        });
        // Besides its commands, each may open a room, come, take another's place and go.
        let (inputs, each) =
            (core.waiting_inputs() - waiting, self.config.limits.commands_per_tick + 5);
        ensure!(
            inputs <= clients * each as usize,
            "{clients} clients gave one tick {inputs} inputs"
        );
        Ok(())
    }

    fn tick(&mut self, luck: &mut Luck) -> Result<()> {
        let Some(Process { core, commits, packing, .. }) = &mut self.process else { return Ok(()) };
        if let Some((_, packing)) = packing.take_if(|(due_ms, _)| *due_ms <= luck.now_ms) {
            core.packed(packing.run());
        }
        core.set_time(self.start_utc_s + luck.now_ms / 1000);
        core.tick(luck.now_ms + self.jumped_ms);
        commits.extend(core.poll_commit());
        if let Some(next) = core.poll_packing() {
            *packing = Some((luck.later(0..=200), next));
        }
        let (counts, limits) = (core.counts(), self.config.limits);
        let waiting: usize = commits.iter().map(|commit| commit.first.ticks.len()).sum();
        ensure!(waiting <= WAITING_TICKS, "{waiting} ticks wait for the disk");
        let most = limits.connections + self.judge.yet_to_greet();
        ensure!(counts.clients <= most, "there are {} connections", counts.clients);
        ensure!(counts.replicas <= limits.replicas, "there are {} replicas", counts.replicas);
        core.crash().map_or(Ok(()), |crash| Err(crash.clone().into()))
    }

    fn send(&mut self) -> Result<()> {
        let Some(Process { core, port, .. }) = &mut self.process else { return Ok(()) };
        let mut verdict = Ok(());
        core.poll_output(|Peer { door, conn }, output| {
            let Some(port) = port.as_mut().filter(|port| port.door == door) else { return };
            if verdict.is_ok() {
                verdict = self.judge.hear_output((self.ports, conn), output);
            }
            match output {
                Output::Send(frames) => port.transport.send(conn, frames),
                Output::Close => port.transport.close(conn),
            }
        });
        verdict
    }

    fn pack(&mut self, luck: &mut Luck) -> Result<(), FileError> {
        let Some(Process { file, job, .. }) = &mut self.process else { return Ok(()) };
        if let Some(next) = file.poll_job()? {
            *job = Some((luck.later(0..=1000), next));
        }
        if let Some((_, job)) = job.take_if(|(due_ms, _)| *due_ms <= luck.now_ms) {
            file.packed(job.run());
        }
        Ok(())
    }

    /// Writes all that waits, in one transaction.
    fn write(&mut self) -> Result<(), FileError> {
        let Some(Process { core, file, commits, .. }) = &mut self.process else { return Ok(()) };
        self.in_doubt = commits.drain(..).chain(core.poll_commit()).collect();
        let is_receipt = |it: &mut (_, RowKey, Option<_>)| {
            matches!(it, (_, RowKey::Letter(_), None)) && self.plants_fault
        };
        let hidden = Vec::from_iter(
            self.in_doubt.iter_mut().map(|it| Vec::from_iter(it.rows.extract_if(.., is_receipt))),
        );
        let written =
            if self.in_doubt.is_empty() { Ok(()) } else { file.append_ticks(&self.in_doubt) };
        self.in_doubt.iter_mut().zip(hidden).for_each(|(commit, rows)| commit.rows.extend(rows));
        written
    }

    /// Writes, and then lets the frames go a tick at a time, for the judge to check each.
    fn store(&mut self, luck: &mut Luck) -> Result<()> {
        match (self.pack(luck).and_then(|()| self.write()), self.doom) {
            (Err(_), Some(fault)) => return self.meet_doom(fault, luck),
            (written, _) => written?,
        }
        for commit in
            self.in_doubt.split_off(if self.process.is_some() { 0 } else { self.in_doubt.len() })
        {
            while self.judge.ledger.follow(&commit)? {
                let tick = self.judge.ledger.host_tick;
                self.core().into_iter().for_each(|core| core.committed(tick));
                self.send()?;
                self.judge.check_views()?;
            }
            if let Some(process) = &mut self.process {
                process.file.defer(commit);
            }
        }
        Ok(())
    }

    fn meet_doom(&mut self, fault: Fault, luck: &mut Luck) -> Result<()> {
        luck.count(fault);
        if fault == Fault::PowerCut {
            self.cut_power(luck);
        } else {
            self.close_port(ShutdownReason::MAINTENANCE, luck)?;
            self.end_process(SimDisk::holding(self.disk.bytes()), luck);
        }
        Ok(())
    }

    fn cut_power(&mut self, luck: &mut Luck) {
        let (disk, harmed) = self.disk.cut_power(&mut Random::new(luck.seed()));
        if harmed > 0 {
            luck.count(Fault::LostWrite);
        }
        self.dead_port = self.process.as_mut().and_then(|process| process.port.take());
        self.end_process(disk, luck);
    }

    /// `disk` is what it leaves: closing the old one's file must change nothing.
    fn end_process(&mut self, disk: SimDisk, luck: &mut Luck) {
        (self.disk, self.process, self.doom) = (disk, None, None);
        self.back_ms = luck.later(0..=3000);
        self.judge.forget_clients();
    }

    fn close_port(&mut self, reason: ShutdownReason, luck: &Luck) -> Result<()> {
        self.poll(luck)?;
        if let Some(Process { core, port: Some(port), .. }) = &mut self.process {
            core.close_door(port.door, reason);
        }
        self.send()?;
        self.process.iter_mut().for_each(|process| process.port = None);
        self.judge.forget_clients();
        Ok(())
    }

    /// Has a fault of the machine's happen, or sets it up to happen at some write.
    pub(super) fn suffer(&mut self, fault: Fault, luck: &mut Luck) -> Result<()> {
        let Some(process) = &mut self.process else { return Ok(()) };
        match fault {
            Fault::PowerCut | Fault::FullDisk => {
                match (self.doom.get_or_insert(fault), fault) {
                    (Fault::PowerCut, Fault::PowerCut) => self.disk.fail_after(luck.within(0..=40)),
                    (Fault::FullDisk, Fault::FullDisk) => self.disk.fill_up(),
                    _ => {}
                }
                return Ok(());
            }
            Fault::Kill => {
                // It may die between a commit and the frames that wait for it.
                if luck.one_in(2) && self.doom.is_none() {
                    self.write()?;
                }
                self.end_process(SimDisk::holding(self.disk.bytes()), luck);
            }
            Fault::Restart => {
                process.core.checkpoint();
                self.store(luck)?;
                self.close_port(ShutdownReason::EXIT, luck)?;
                self.process = None;
                self.end_process(SimDisk::holding(self.disk.bytes()), luck);
            }
            Fault::Stop if process.port.is_some() => {
                self.store(luck)?;
                self.close_port(ShutdownReason::MAINTENANCE, luck)?;
                self.back_ms = luck.later(0..=4000);
            }
            Fault::SlowDisk => {
                let longest_ms = luck.pick(&[1000, 5000, 30_000]);
                self.disk_due_ms = self.disk_due_ms.max(luck.later(100..=longest_ms));
            }
            Fault::ClockJump => match luck.within(0..=2) {
                0 => self.jumped_ms += HOUR_MS,
                1 => self.start_utc_s += HOUR_MS / 1000,
                _ => self.start_utc_s = self.start_utc_s.saturating_sub(HOUR_MS / 1000),
            },
            _ => return Ok(()),
        }
        luck.count(fault);
        Ok(())
    }

    /// Ends all faults.
    pub(super) fn calm_down(&mut self) {
        self.disk.mend();
        (self.doom, self.back_ms, self.commit_ms, self.disk_due_ms) = (None, 0, 0, 0);
    }

    /// Closes the file, and replays all of it.
    pub(super) fn finish(&mut self, luck: &mut Luck) -> Result<()> {
        self.core().context("the host is down")?.checkpoint();
        self.store(luck)?;
        self.process.take().map_or(Ok(()), |process| process.file.close())?;
        let recording = Recording::on(&self.disk)?;
        let replayed = recording.replay(recording.first_tick(), recording.last_tick(), |_| {})?;
        if let Some(Tick(tick)) = replayed.diverged_at {
            anyhow::bail!("the file does not replay: it diverges at tick {tick}");
        }
        recording.replay_others(|_| {})?;
        self.judge.ledger.check_recovered(&replayed.world, &recording.recover()?)?;
        self.judge.ledger.audit()
    }

    /// The world file, with all that can still be written to it.
    pub(super) fn salvage(mut self) -> Vec<u8> {
        self.disk.mend();
        _ = self.write();
        self.process = None;
        self.disk.bytes()
    }
}

//! The machine that the host runs on: a shell around the real core and the real world file, whose
//! disk, port and clocks are simulated.

use std::collections::VecDeque;
use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use mordant_core::{Commit, Core, Door, DoorId, Opening, Output, Packing, Peer};
use mordant_protocol::{Arrival, ShutdownReason, Transport};
use mordant_runtime::Config;
use mordant_sim::{Input, Random, Tick};
use mordant_store::{FileError, Recording, SimDisk, WorldFile};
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
}

pub(super) struct Machine {
    config: Config,
    pub(super) judge: Judge,
    disk: SimDisk,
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
    pub(super) fn new(config: Config, seed: u64, luck: &mut Luck) -> Result<Self> {
        let (world, disk) = (config.new_world(seed)?, SimDisk::default());
        let mut file = WorldFile::on(&disk, None)?;
        file.append(&[Commit::snapshot_of(&world)])?;
        let mut machine = Self {
            judge: Judge::new(config.new_world(seed)?),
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
        machine.start(
            Core::new(world, Opening::default(), machine.config.limits, true, luck.bytes()),
            file,
        );
        Ok(machine)
    }

    pub(super) fn core(&mut self) -> Option<&mut Core> {
        self.process.as_mut().map(|process| &mut process.core)
    }

    pub(super) fn connect(&self, from: IpAddr) -> Option<MemLink> {
        Some(self.process.as_ref()?.port.as_ref()?.dialer.connect_from(Some(from)))
    }

    fn start(&mut self, core: Core, file: WorldFile) {
        let file = file.keeping(self.config.history);
        self.process =
            Some(Process { core, file, port: None, commits: VecDeque::new(), packing: None });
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
        let (seen, last) = (self.judge.world().current_tick(), recording.last_tick());
        ensure!(seen <= last, "the file ends at tick {last}, and clients have seen tick {seen}");
        let world = recording.world_at(last)?;
        // A commit that was cut short may have been stored all the same.
        match seen >= recording.first_tick() {
            true => recording.ticks_after(seen).try_for_each(|it| self.judge.follow(&it?))?,
            false => self.judge.skip_to(recording.world_at(last)?),
        }
        ensure!(world.hash() == self.judge.world().hash(), "the host has recovered another world");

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
        let mut opening = self.config.resume_all(&world, &[], recording.recover()?)?.0;
        opening.inputs.insert(0, Input::Time(self.start_utc_s + luck.now_ms / 1000));
        opening.accounts = recording.accounts()?;
        self.start(Core::new(world, opening, self.config.limits, true, luck.bytes()), file);
        Ok(())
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
        // Besides its commands, each may come, take another's place and go.
        let (inputs, each) =
            (core.waiting_inputs() - waiting, self.config.limits.commands_per_tick + 3);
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

    /// Writes all that waits, in one transaction.
    fn write(&mut self) -> Result<Vec<Commit>, FileError> {
        let Some(Process { core, file, commits, .. }) = &mut self.process else {
            return Ok(Vec::new());
        };
        let commits: Vec<_> = commits.drain(..).chain(core.poll_commit()).collect();
        if !commits.is_empty() {
            file.append(&commits)?;
        }
        Ok(commits)
    }

    /// Writes, and then lets the frames go a tick at a time, for the judge to check each.
    fn store(&mut self, luck: &mut Luck) -> Result<()> {
        let commits = match (self.write(), self.doom) {
            (Err(_), Some(fault)) => return self.meet_doom(fault, luck),
            (commits, _) => commits?,
        };
        for Commit { first, host_tick, .. } in &commits {
            for (record, at) in first.ticks.iter().zip(&first.host_ticks) {
                self.judge.follow(record)?;
                self.core().into_iter().for_each(|core| core.committed(*at));
                self.send()?;
                self.judge.check_views()?;
            }
            self.core().into_iter().for_each(|core| core.committed(*host_tick));
            self.send()?;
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
        ensure!(
            replayed.world.hash() == self.judge.world().hash(),
            "the file replays to another world"
        );
        self.judge.audit()
    }

    /// The world file, with all that can still be written to it.
    pub(super) fn salvage(mut self) -> Vec<u8> {
        self.disk.mend();
        _ = self.write();
        self.process = None;
        self.disk.bytes()
    }
}

//! One run: a time of faults, and then a calm in which all must come right.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, bail, ensure};
use mordant_protocol::Token;
use mordant_sim::{Coverage, Input, PlayerId, Presence, Stage, with_coverage};
use tracing::info;

use super::actor::{Actor, Wire};
use super::faults::{Fault, Luck, Tally};
use super::machine::Machine;
use super::plan::{Plan, broken_script};
use super::rogue::Rogue;
use crate::explorer::{Explorer, Hints};
use crate::soak::stamped;
use crate::twins::compare_twins;

/// The time in which every honest client must be playing again: 25 s to notice a silence, 10 s for
/// a handshake that was lost, the waits between tries, and a match's pause.
const RECOVERY_MS: u64 = 60_000;

/// Then all stand still for as long as the last bytes and version 1's second correction take.
const REST_MS: u64 = 5_000;

const ROGUES: usize = 6;

pub(super) struct Outcome {
    pub(super) game: &'static str,
    pub(super) simulated_ms: u64,
    pub(super) ticks: u64,
    pub(super) transfers: u64,
    pub(super) views_checked: u64,
    pub(super) script_errors: u64,
    pub(super) first_script_error: Option<String>,
    pub(super) digest: u64,
    pub(super) faults: Tally,
    pub(super) coverage: Coverage,
    /// What went wrong, and the world file.
    pub(super) failure: Option<(String, Vec<u8>)>,
}

struct Trial<'a> {
    machine: &'a mut Machine,
    luck: &'a mut Luck,
    password: &'static str,
    actors: Vec<Actor>,
    operator: Explorer,
    rogues: Vec<Rogue>,
    /// Connections that are open at the host's end alone.
    half_open: Vec<Wire>,
    /// All that actors have been given.
    identities: BTreeSet<(PlayerId, [u8; 16])>,
    reloads: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Faults,
    Calm,
    Rest,
}

pub(super) fn run(plan: Plan, faults_ms: u64, plants_fault: bool) -> Outcome {
    let Plan { seed, game, config, password, mut luck } = plan;
    let mut machine = None;
    let (verdict, coverage) = with_coverage(|| {
        catch_unwind(AssertUnwindSafe(|| {
            let machine =
                machine.insert(Machine::new(config.clone(), seed, plants_fault, &mut luck)?);
            let describe = |(key, value)| format!("{key}={value}");
            let settings: Vec<_> = machine.judge.world().settings().pairs().map(describe).collect();
            info!("seed {seed} plays {game} with {}", settings.join(" "));
            let hints = Hints::of(machine.judge.world());
            let cast = 1..=luck.within(2..=7) as u8;
            let actors =
                cast.map(|it| Actor::new(it, &config, &hints, password, &mut luck)).collect();
            let operator = Explorer::new(&hints, luck.seed());
            let (rogues, half_open, identities) = Default::default();
            Trial {
                machine,
                luck: &mut luck,
                password,
                actors,
                operator,
                rogues,
                half_open,
                identities,
                reloads: 0,
            }
            .run(faults_ms)
        }))
    });
    let verdict = verdict.unwrap_or_else(|_| Err(anyhow!("it panicked, as said above")));
    let (sight, wall) = [("line", 1), ("square", 5)][seed as usize % 2];
    let verdict = verdict
        .and_then(|()| if game == "havoc" { compare_twins(seed, sight, wall) } else { Ok(()) });
    let judge = machine.as_ref().map(|machine| &machine.judge);
    let ticks = judge.map_or(0, |judge| judge.world().current_tick().0);
    let seconds = luck.now_ms as f64 / 1000.0;
    Outcome {
        game,
        simulated_ms: luck.now_ms,
        ticks,
        transfers: judge.map_or(0, |judge| judge.ledger.transfers),
        views_checked: judge.map_or(0, |judge| judge.views_checked),
        script_errors: judge.map_or(0, |judge| judge.ledger.script_errors),
        first_script_error: judge.and_then(|judge| judge.ledger.first_script_error.clone()),
        digest: judge.map_or(0, |judge| judge.ledger.digest()),
        faults: luck.tally,
        // Only this thread's is known, and which rooms run on it is left to chance.
        coverage: if config.limits.threads > 1 { Coverage::default() } else { coverage },
        failure: verdict.err().map(|error| {
            let what = format!("{game}, tick {ticks} ({seconds:.2} s): {error:#}");
            (what, machine.map(Machine::salvage).unwrap_or_default())
        }),
    }
}

impl Trial<'_> {
    fn run(mut self, faults_ms: u64) -> Result<()> {
        while self.luck.now_ms < faults_ms {
            self.step(Phase::Faults)?;
        }
        info!("the faults stop");
        self.machine.calm_down();
        self.actors.iter_mut().for_each(Actor::calm_down);
        (self.rogues, self.half_open) = Default::default();
        while let Some(late) = self.unserved() {
            if self.luck.now_ms >= faults_ms + RECOVERY_MS {
                bail!(
                    "{} s after the last fault, {}",
                    RECOVERY_MS / 1000,
                    self.actors[late].describe()
                );
            }
            (0..5).try_for_each(|_| self.step(Phase::Calm))?;
        }
        let rested_ms = self.luck.now_ms + REST_MS;
        while self.luck.now_ms < rested_ms {
            self.step(Phase::Rest)?;
        }
        self.check_at_rest()?;
        self.machine.finish(self.luck)
    }

    fn unserved(&mut self) -> Option<usize> {
        self.actors.iter_mut().map(Actor::is_served).collect::<Vec<_>>().iter().position(|it| !it)
    }

    fn step(&mut self, phase: Phase) -> Result<()> {
        let step_ms = 1000_u64.div_ceil(self.machine.judge.world().settings().tick_rate.into());
        self.luck.now_ms += step_ms;
        if phase == Phase::Faults {
            self.luck.deal(step_ms).into_iter().try_for_each(|fault| self.inflict(fault))?;
            if let Some(core) = self.machine.core()
                && let Some(command) = self.operator.operate(core.world(), self.luck.now_ms)
            {
                core.submit(command);
            }
        }
        for actor in &mut self.actors {
            actor.act(self.machine, phase != Phase::Rest, self.luck)?;
        }
        for mut rogue in std::mem::take(&mut self.rogues) {
            if rogue.act(self.machine, self.luck)? {
                self.rogues.push(rogue);
            }
        }
        self.machine.run(self.luck, phase != Phase::Faults)?;
        for actor in &mut self.actors {
            actor.listen(&self.machine.judge.ledger, self.luck)?;
            self.identities.extend(actor.identity.map(|(player, token)| (player, token.0)));
        }
        Ok(())
    }

    fn inflict(&mut self, fault: Fault) -> Result<()> {
        use Fault::*;
        let Self { machine, luck, actors, .. } = self;
        match fault {
            Delay | Jitter | Stall | HalfOpen | Reset | Goodbye => {
                let victim = luck.place_in(actors.len());
                self.half_open.extend(actors[victim].suffer(fault, machine, luck));
            }
            Storm => actors.iter_mut().for_each(|actor| _ = actor.suffer(fault, machine, luck)),
            Flood | Garbage | Silence | WrongToken | StaleToken | ForeignOrder | Repeat
            | Speeding | Deaf => {
                let is_gone = |(player, _): &&(PlayerId, _)| {
                    machine.judge.ledger.find(*player).is_none()
                        && !machine.judge.ledger.is_outside(*player)
                };
                let stale = self.identities.iter().rfind(is_gone).map(|(_, token)| Token(*token));
                if self.rogues.len() < ROGUES {
                    self.rogues.extend(Rogue::new(fault, self.password, stale, machine, luck));
                }
            }
            Cut if machine.core().is_some() => {
                let (kept, locked_out) = machine.serve_a_cut(luck)?;
                actors
                    .iter_mut()
                    .for_each(|actor| actor.go_back(&kept, &locked_out, machine, luck));
                self.rogues.clear();
            }
            Reload | BrokenReload | Kick | Setting | Referee => self.operate(fault)?,
            _ => machine.suffer(fault, luck)?,
        }
        Ok(())
    }

    /// Gives one of the operator's orders.
    fn operate(&mut self, fault: Fault) -> Result<()> {
        let (Some(core), luck) = (self.machine.core(), &mut *self.luck) else { return Ok(()) };
        let rooms =
            Vec::from_iter(core.rooms().filter(|_| matches!(fault, Fault::Kick | Fault::Referee)));
        let room =
            rooms.get(luck.place_in(rooms.len().max(1))).map(|it| (it.name.to_owned(), it.world));
        let world = room.as_ref().map_or(core.world(), |it| it.1);
        let (players, room) = (world.players(), room.map(|it| it.0));
        let input = match (fault, world.script(), world.stage()) {
            (Fault::Reload, Some(script), _) => {
                self.reloads += 1;
                Input::Reload(stamped(script, self.reloads)?)
            }
            // No hook runs in a lobby, so one would get in if a match ended meanwhile.
            (Fault::BrokenReload, _, stage) => {
                Input::Reload(broken_script(stage == Stage::Open && luck.one_in(2)))
            }
            (Fault::Kick, ..) if !players.is_empty() => {
                Input::Kick(luck.pick(&players).id, "bad luck".into())
            }
            (Fault::Setting, ..) => {
                let value = luck.pick(&["2", "5", "9", "all"]).into();
                Input::Set { key: "world.view_range".into(), value }
            }
            (Fault::Referee, _, Stage::Lobby) => Input::StartMatch,
            (Fault::Referee, _, Stage::Running) if luck.one_in(2) => Input::EndMatch,
            _ => return Ok(()),
        };
        match room.filter(|_| fault == Fault::Referee) {
            Some(room) => _ = core.submit_to(&room, input),
            None => core.submit(input),
        }
        luck.count(fault);
        Ok(())
    }

    fn check_at_rest(&mut self) -> Result<()> {
        let (judge, mut players) = (&self.machine.judge, BTreeSet::new());
        let connected = self.actors.iter().filter(|actor| actor.is_connected());
        for actor in connected.clone() {
            players.extend(actor.check_at_rest(judge)?);
        }
        for player in judge
            .ledger
            .worlds()
            .flat_map(|it| it.present_players())
            .filter(|it| it.presence == Presence::Connected && !it.is_a_computer())
        {
            ensure!(
                players.contains(&player.id),
                "player {} is connected, and has no client",
                player.id
            );
        }
        judge.ledger.check_at_rest()?;
        let (known, real) =
            (self.machine.core().map_or(0, |it| it.counts().clients), connected.count());
        ensure!(known == real, "the host counts {known} connections, and there are {real}");
        Ok(())
    }
}

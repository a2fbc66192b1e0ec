//! Carrying out an operator's commands, on the tick's thread.

use mordant_core::{Request, RoomStatus, Target};
use mordant_protocol::{RoomChoice, Roster};
use mordant_runtime::{Config, TickTimes};
use mordant_sim::{Input, RoomKind, Script, Stage, World, printable};

use super::backlog;
use super::pending::Effect;
use super::ports::Bound;
use super::server::Server;
use crate::admin::command::{Answer, Command, HELP};
use crate::admin::handle::Task;
use crate::admin::players::{self, Until};
use crate::admin::rooms;
use crate::logging;

/// The answer, and what the world must do before it is given.
type Outcome = Result<(String, Option<Effect>), String>;

impl Server {
    /// Also gives the room whose next tick has the effect.
    pub(super) fn execute(&mut self, task: Task) -> (Outcome, Option<String>) {
        let (room, task) = match task {
            Task::Run(Command::In(room, command)) => (Some(room), Task::Run(*command)),
            Task::Load { ref room, .. } => (room.clone(), task),
            task => (None, task),
        };
        if let Some(name) = room.as_deref().filter(|it| self.host.core().room(it).is_none()) {
            return (Err(format!("there is no room {name:?}: `rooms` lists them")), None);
        }
        let outcome = match task {
            Task::Run(command) => self.run_command(command, room.as_deref()),
            Task::Load { script, is_save, .. } => self.load(script, is_save, room.as_deref()),
        };
        (outcome, room)
    }

    /// A room's, or the first's.
    fn world(&self, room: Option<&str>) -> &World {
        room.and_then(|it| self.host.core().room(it)).map_or(self.host.world(), |it| it.world)
    }

    fn load(&mut self, script: Script, is_save: bool, room: Option<&str>) -> Outcome {
        if is_save && self.host.world().script() == Some(&script) {
            return Ok(("unchanged".into(), None));
        }
        let text = format!("reloaded at tick {}", self.world(room).current_tick().0 + 1);
        if room.is_some() {
            return self.submit(room, Input::Reload(script), Effect::Reload, text);
        }
        self.host.core_mut().reload(script)?;
        let text = match self.host.core().rooms().filter(|it| it.kind != RoomKind::Zone).count() {
            0 => text,
            count => format!(
                "{text}; {count} more rooms follow, and `rooms` lists any that keep the old script"
            ),
        };
        Ok((text, Some(Effect::Reload)))
    }

    fn run_command(&mut self, command: Command, room: Option<&str>) -> Outcome {
        let text = match command {
            Command::Do(words) => {
                let words = words.into_iter().map(Into::into).collect();
                let target = room.map_or(Target::First, |it| Target::Room(it.into()));
                let request =
                    self.host.core_mut().request(Request::Do { words, target, key: None });
                return Ok((String::new(), Some(Effect::Reply(request))));
            }
            Command::Create(account, name) => {
                let text = format!("the account {} has a player", printable(&account));
                let request = self.host.core_mut().request(Request::Create { account, name });
                return Ok((text, Some(Effect::Reply(request))));
            }
            Command::Set(key, value) => return self.set(room, &key, &value),
            Command::Match => self.describe_match(room),
            Command::StartMatch => return self.start_or_end_match(room, true),
            Command::EndMatch => return self.start_or_end_match(room, false),
            Command::Players(part) => players::list(self.host.core(), room, &part),
            Command::Moderate(action, words) => {
                let (text, until) = players::moderate(self.host.core_mut(), room, action, &words)?;
                let effect = match until {
                    Until::Stored => Effect::Stored,
                    Until::Reply(request) => Effect::Reply(request),
                    Until::Forgotten(id) => Effect::Forgotten(id),
                };
                return Ok((text, Some(effect)));
            }
            Command::AddBots(count, layout) => {
                let choice = room.map_or(RoomChoice::Usual, |code| RoomChoice::Join(code.into()));
                self.bots.add_to_room(count, layout, &choice)?;
                let all = self.bots.clients().len();
                return Ok((format!("bots: added {count}, {all} in all"), Some(Effect::Bots(all))));
            }
            Command::Stats if room.is_some() => {
                rooms::list(self.host.core(), &room.unwrap_or_default().to_lowercase())
            }
            _ if room.is_some() => {
                return Err("that command is for the whole host: give it with no room".into());
            }
            Command::Exit | Command::Reload { .. } | Command::In(..) => {
                unreachable!("those are dealt with before")
            }
            Command::Start => self.open_ports(false)?,
            Command::Stop => self.close_ports()?,
            Command::Restart => self.open_ports(true)?,
            Command::Rooms(part) => rooms::list(self.host.core(), &part),
            Command::Stats => self.stats(),
            Command::Debug => {
                format!("debug log {}", if logging::toggle_debug() { "on" } else { "off" })
            }
            Command::CountBots => format!("{} bots", self.bots.clients().len()),
            Command::RemoveBots => {
                let count = self.bots.clients().len();
                self.bots.clear();
                format!("removed {count} bots")
            }
            Command::Drain(ms) => self.begin_drain(ms),
            Command::Help => HELP.into(),
        };
        Ok((text, None))
    }

    fn submit(
        &mut self,
        room: Option<&str>,
        input: Input,
        effect: Effect,
        text: String,
    ) -> Outcome {
        match room {
            Some(room) => _ = self.host.core_mut().submit_to(room, input),
            None => self.host.submit(input),
        }
        Ok((text, Some(effect)))
    }

    fn set(&mut self, room: Option<&str>, key: &str, value: &str) -> Outcome {
        let mut config = Config::default();
        config.set(key, value).map_err(|error| error.to_string())?;
        let written = (config.rules.get(key))
            .ok_or_else(|| format!("{key} is a host setting, which is read only at the start"))?;
        if key == "world.tick_rate" && self.host.core().has_rooms() {
            return Err(
                "all of a host's rooms have one world.tick_rate, which is read only at the start"
                    .into(),
            );
        }
        self.world(room).check_setting(key, value).map_err(|error| error.to_string())?;
        let is_stuck =
            |it: &RoomStatus<'_>| room.is_none() && it.world.check_setting(key, value).is_err();
        let rest = match self.host.core().rooms().filter(is_stuck).count() {
            0 => String::new(),
            count => format!(", but for {count} rooms that cannot take it now and keep theirs"),
        };
        let (input, text) = (
            Input::Set { key: key.into(), value: value.into() },
            format!("{key} is now {}{rest}", printable(value)),
        );
        self.submit(room, input, Effect::Setting(key.into(), written), text)
    }

    fn describe_match(&self, room: Option<&str>) -> String {
        let roster = Roster::of(self.world(room));
        let mut text = match roster.stage {
            Stage::Lobby => "in the lobby",
            Stage::Running => "the match is running",
            Stage::Ended => "the match has ended",
            _ => "this is an open world: there are matches with --set world.mode=match",
        }
        .to_owned();
        if room.is_none() && self.config.limits.rooms > 0 {
            text = "players are in rooms of their own: `rooms` lists them, and `room CODE match` shows one".into();
        }
        for it in &roster.members {
            let marks = [
                (roster.leader == Some(it.id), "leader"),
                (it.is_bot, "bot"),
                (it.ready, "ready"),
                (!it.is_connected, "dropped"),
                (it.watching, "watching"),
                (it.won, "won"),
            ];
            let marks: Vec<_> =
                marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
            text += &*format!("\n{:>4}  {:<20} {}", it.id.0, printable(&it.name), marks.join(", "));
        }
        text
    }

    fn start_or_end_match(&mut self, room: Option<&str>, start: bool) -> Outcome {
        if room.is_none() && self.config.limits.rooms > 0 && self.config.zones().count() == 0 {
            return Err(self.describe_match(room));
        }
        let roster = Roster::of(self.world(room));
        let (input, answer) = match (start, roster.stage) {
            (true, Stage::Lobby) if !roster.members.iter().any(|it| it.is_connected) => {
                return Err("nobody is in the lobby".into());
            }
            (true, Stage::Lobby) => (Input::StartMatch, "starting the match"),
            (false, Stage::Running) => (Input::EndMatch, "ending the match"),
            _ => return Err(format!("not now: {}", self.describe_match(room))),
        };
        self.submit(room, input, Effect::Left(roster.stage), answer.into())
    }

    fn open_ports(&mut self, afresh: bool) -> Answer {
        if let Some(addresses) = self.ports.addresses().filter(|_| !afresh) {
            return Ok(format!("already listening on {addresses}"));
        }
        // With a bad certificate, ports that are open stay so.
        let identities = self.config.identities().map_err(|error| error.to_string())?;
        self.api_certificate.set(self.config.api_identity().map_err(|error| error.to_string())?);
        self.close_ports()?;
        let bound = Bound::new(&mut self.config, identities, &self.site)
            .map_err(|error| format!("{error:#}"))?;
        self.ports = bound.plug(&mut self.host);
        Ok(format!("listening on {}", self.ports.addresses().unwrap_or_default()))
    }

    fn close_ports(&mut self) -> Answer {
        if self.ports.addresses().is_none() {
            return Ok("already stopped".into());
        }
        self.ports.close(&mut self.host).map_err(|error| error.to_string())?;
        Ok("stopped: the port is closed and the world goes on; `start` opens it again".into())
    }

    fn stats(&mut self) -> String {
        let (counts, world) = (self.host.counts(), self.host.world());
        let (tick, hash) = (world.current_tick(), world.hash());
        let backlog = backlog::describe(self.host.core().backlog(), counts);
        let port = self.ports.addresses().unwrap_or("closed".into());
        let cluster = self.cluster.as_ref().map(|it| format!("\ncluster    {}", it.describe()));
        let drain = (self.drain.as_ref())
            .map(|_| format!("\ndraining   {} rooms in play", self.host.core().rooms_in_play()));
        let more = String::from_iter(cluster.into_iter().chain(drain));
        let (up_s, times) = (self.start.elapsed().as_secs_f64(), self.host.tick_ns());
        format!(
            "port       {port}\n\
             tick       {tick}, {:.1} a second over {up_s:.0} s, hash {hash}\n\
             players    {} connected, {} bots, {} replicas\n\
             rooms      {}, of which {} awake; {} transfers, {} ticks skipped\n\
             script     {} errors\n\
             backlog    {backlog}\n\
             host tick  {}\n\
             bytes out  {} in {} writes{more}",
            times.len().saturating_sub(1) as f64 / up_s,
            counts.clients,
            counts.bots,
            counts.replicas,
            counts.rooms,
            counts.rooms_awake,
            counts.transfers,
            counts.skipped_ticks,
            counts.script_errors,
            TickTimes::of(times),
            counts.bytes_out,
            counts.writes,
        )
    }
}

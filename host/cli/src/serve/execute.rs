//! Carrying out an operator's commands, on the tick's thread.

use mordant_protocol::Roster;
use mordant_runtime::{Config, TickTimes};
use mordant_sim::{Input, Stage, printable};

use super::backlog;
use super::pending::Effect;
use super::ports::Bound;
use super::server::Server;
use crate::admin::command::{Action, Answer, Command, HELP};
use crate::admin::handle::Task;
use crate::admin::players;
use crate::logging;

/// The answer, and what the world must do before it is given.
type Outcome = Result<(String, Option<Effect>), String>;

impl Server {
    pub(super) fn execute(&mut self, task: Task) -> Outcome {
        let command = match task {
            Task::Run(command) => command,
            Task::Load { script, is_save: true } if self.host.world().script() == Some(&script) => {
                return Ok(("unchanged".into(), None));
            }
            Task::Load { script, .. } => {
                let text = format!("reloaded at tick {}", self.host.world().current_tick().0 + 1);
                return self.submit(Input::Reload(script), Effect::Reload, text);
            }
        };
        let text = match command {
            Command::Exit => unreachable!("that ends the loop"),
            Command::Reload { .. } => unreachable!("that comes as a script to load"),
            Command::Start => self.open_ports(false)?,
            Command::Stop => self.close_ports()?,
            Command::Restart => self.open_ports(true)?,
            Command::Do(_) if !self.host.world().has_hook("on_command") => {
                return Err("the script has no on_command".into());
            }
            Command::Do(words) => {
                let words: Box<[_]> = words.into_iter().map(Into::into).collect();
                return self.submit(Input::Do(words.clone()), Effect::Do(words), "done".into());
            }
            Command::Set(key, value) => return self.set(&key, &value),
            Command::Match => self.describe_match(),
            Command::StartMatch => return self.start_or_end_match(true),
            Command::EndMatch => return self.start_or_end_match(false),
            Command::Players(part) => players::list(self.host.core(), &part),
            Command::Moderate(action, words) => {
                let (text, player) = players::moderate(&mut self.host, action, &words)?;
                let effect = |id| match action {
                    Action::Forget => Effect::Forgotten(id),
                    _ => Effect::Kicked,
                };
                return Ok((text, player.map(effect)));
            }
            Command::Stats => self.stats(),
            Command::Debug => {
                format!("debug log {}", if logging::toggle_debug() { "on" } else { "off" })
            }
            Command::CountBots => format!("{} bots", self.bots.clients().len()),
            Command::AddBots(count, layout) => {
                self.bots.add(count, layout)?;
                let all = self.bots.clients().len();
                return Ok((format!("bots: added {count}, {all} in all"), Some(Effect::Bots(all))));
            }
            Command::RemoveBots => {
                let count = self.bots.clients().len();
                self.bots.clear();
                format!("removed {count} bots")
            }
            Command::Help => HELP.into(),
        };
        Ok((text, None))
    }

    fn submit(&mut self, input: Input, effect: Effect, text: String) -> Outcome {
        self.host.submit(input);
        Ok((text, Some(effect)))
    }

    fn set(&mut self, key: &str, value: &str) -> Outcome {
        let mut config = Config::default();
        config.set(key, value).map_err(|error| error.to_string())?;
        let written = (config.rules.get(key))
            .ok_or_else(|| format!("{key} is a host setting, which is read only at the start"))?;
        self.host.world().check_setting(key, value).map_err(|error| error.to_string())?;
        let (input, text) = (
            Input::Set { key: key.into(), value: value.into() },
            format!("{key} is now {}", printable(value)),
        );
        self.submit(input, Effect::Setting(key.into(), written), text)
    }

    fn describe_match(&self) -> String {
        let roster = Roster::of(self.host.world());
        let mut text = match roster.stage {
            Stage::Lobby => "in the lobby",
            Stage::Running => "the match is running",
            Stage::Ended => "the match has ended",
            _ => "this is an open world: there are matches with --set world.mode=match",
        }
        .to_owned();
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

    fn start_or_end_match(&mut self, start: bool) -> Outcome {
        let roster = Roster::of(self.host.world());
        let (input, answer) = match (start, roster.stage) {
            (true, Stage::Lobby) if !roster.members.iter().any(|it| it.is_connected) => {
                return Err("nobody is in the lobby".into());
            }
            (true, Stage::Lobby) => (Input::StartMatch, "starting the match"),
            (false, Stage::Running) => (Input::EndMatch, "ending the match"),
            _ => return Err(format!("not now: {}", self.describe_match())),
        };
        self.submit(input, Effect::Left(roster.stage), answer.into())
    }

    fn open_ports(&mut self, afresh: bool) -> Answer {
        if let Some(addresses) = self.ports.addresses().filter(|_| !afresh) {
            return Ok(format!("already listening on {addresses}"));
        }
        // With a bad certificate, ports that are open stay so.
        let identities = self.config.identities().map_err(|error| error.to_string())?;
        self.close_ports()?;
        let bound =
            Bound::new(&mut self.config, identities).map_err(|error| format!("{error:#}"))?;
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
        let backlog = backlog::describe(world.backlog(), counts);
        let port = self.ports.addresses().unwrap_or("closed".into());
        let (up_s, times) = (self.start.elapsed().as_secs_f64(), self.host.tick_ns());
        format!(
            "port       {port}\n\
             tick       {tick}, {:.1} a second over {up_s:.0} s, hash {hash}\n\
             players    {} connected, {} bots, {} replicas\n\
             script     {} errors\n\
             backlog    {backlog}\n\
             host tick  {}\n\
             bytes out  {} in {} writes",
            times.len().saturating_sub(1) as f64 / up_s,
            counts.clients,
            counts.bots,
            counts.replicas,
            counts.script_errors,
            TickTimes::of(times),
            counts.bytes_out,
            counts.writes,
        )
    }
}

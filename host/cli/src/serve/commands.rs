//! Carrying out an operator's orders.

use mordant_protocol::Roster;
use mordant_runtime::TickTimes;
use mordant_runtime::{Config, GameScript, ScriptFiles};
use mordant_sim::{Input, Stage, printable};
use tracing::{info, warn};

use super::ports::Bound;
use super::{Answer, Server, players};
use crate::console::{self, Order};
use crate::logging;

impl Server {
    pub(super) fn obey(&mut self, order: Order) -> Answer {
        Ok(match order {
            Order::Exit => unreachable!("that ends the loop"),
            Order::Start => self.open_ports(false)?,
            Order::Stop => self.close_ports()?,
            Order::Restart => self.open_ports(true)?,
            Order::Reload => self.reload(true)?,
            Order::Saved => self.reload(false)?,
            Order::Do(_) if !self.host.world().has_hook("on_command") => {
                return Err("the script has no on_command".into());
            }
            Order::Do(line) => {
                self.host.submit(Input::Operator(line.into()));
                "given to the script".into()
            }
            Order::Set(key, value) => self.set(&key, &value)?,
            Order::Match => self.describe_match(),
            Order::StartMatch | Order::EndMatch => self.referee(order == Order::StartMatch)?,
            Order::Players(part) => players::list(self.host.core(), &part),
            Order::Sanction(what, who, why) => players::sanction(&mut self.host, what, &who, &why)?,
            Order::Stats => self.stats(),
            Order::Debug => {
                format!("debug log {}", if logging::toggle_debug() { "on" } else { "off" })
            }
            Order::CountBots => format!("{} bots", self.bots.clients().len()),
            Order::AddBots(count, layout) => {
                self.bots.add(count, layout)?;
                format!("bots: added {count}, {} in all", self.bots.clients().len())
            }
            Order::RemoveBots => {
                let count = self.bots.clients().len();
                self.bots.clear();
                format!("removed {count} bots")
            }
            Order::Help => console::HELP.into(),
        })
    }

    /// The log says how it went, whoever asked. Saving a file as it was reloads nothing.
    fn reload(&mut self, even_if_same: bool) -> Answer {
        let GameScript::File(path) = &self.config.script else {
            return Err("there is no script file to load: start the host with --script FILE".into());
        };
        match ScriptFiles::read(path).load() {
            Ok(script) if even_if_same || self.script.as_ref() != Some(&script) => {
                info!(
                    "reloaded {} at tick {}",
                    path.display(),
                    self.host.world().current_tick().0 + 1
                );
                self.host.submit(Input::Reload(self.script.insert(script).clone()));
                Ok("reloaded".into())
            }
            Ok(_) => Ok("unchanged".into()),
            Err(error) => {
                warn!("{error} (the old script carries on)");
                Err(format!("not reloaded: {error}"))
            }
        }
    }

    fn set(&mut self, key: &str, value: &str) -> Answer {
        let known = Config::default().set(key, value).map_err(|error| error.to_string());
        let allowed = known.and_then(|()| match self.host.world().settings().get(key) {
            Some(_) => {
                self.host.world().check_setting(key, value).map_err(|error| error.to_string())
            }
            None => Err(format!("{key} is a host setting, which is read only at the start")),
        });
        allowed?;
        self.host.submit(Input::Set { key: key.into(), value: value.into() });
        Ok(format!("{key} is now {}", printable(value)))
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

    fn referee(&mut self, start: bool) -> Answer {
        let roster = Roster::of(self.host.world());
        let (input, answer) = match (start, roster.stage) {
            (true, Stage::Lobby) if !roster.members.iter().any(|it| it.is_connected) => {
                return Err("nobody is in the lobby".into());
            }
            (true, Stage::Lobby) => (Input::StartMatch, "starting the match"),
            (false, Stage::Running) => (Input::EndMatch, "ending the match"),
            _ => return Err(format!("not now: {}", self.describe_match())),
        };
        self.host.submit(input);
        Ok(answer.into())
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
        let port = self.ports.addresses().unwrap_or("closed".into());
        let (up_s, times) = (self.start.elapsed().as_secs_f64(), self.host.tick_ns());
        format!(
            "port       {port}\n\
             tick       {tick}, {:.1} a second over {up_s:.0} s, hash {hash}\n\
             players    {} connected, {} bots, {} replicas\n\
             script     {} errors\n\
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

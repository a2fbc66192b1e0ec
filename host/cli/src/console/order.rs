//! What an operator can ask of a running host.

use std::str::FromStr;

use mordant_runtime::Layout;

pub(crate) const HELP: &str = "\
start                      open the port
stop                       tell the clients, close the port and keep the world
restart                    stop, then start
r, reload                  load the script again (saving it does that too)
do WORDS                   give a command to the script's on_command
set KEY=VALUE              change a rule setting, if the world can take that now
match                      the match, and who is in it
match start, begin         start it with those in the lobby, ready or not
match end                  end it with no winner
players [TEXT]             list those who are here, or all whose names have TEXT
kick WHO [REASON]          throw a player out; WHO is a name, \"a name\" or #ID
ban WHO [REASON]           and keep their token and their address out
unban WHO                  let them in again
token WHO                  give them a new token, for one that is lost
forget WHO                 remove a player who is away, for good
stats, status              the tick, the players and the traffic
debug                      switch the debug log on or off
bots N [spread|clustered]  add bots (clustered by default; s and c for short)
bots                       count the bots
nobots, rmbots             remove the bots
help                       this list
exit, quit, q              tell the clients, finish the world file and exit";

#[derive(Debug, PartialEq)]
pub(crate) enum Order {
    Start,
    Stop,
    Restart,
    Reload,
    /// Not typed: the script's files have been saved.
    Saved,
    Do(String),
    Set(String, String),
    Match,
    StartMatch,
    EndMatch,
    Players(String),
    /// With whom it is about, and the reason.
    Sanction(Sanction, String, String),
    Stats,
    Debug,
    AddBots(usize, Layout),
    CountBots,
    RemoveBots,
    Help,
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sanction {
    Kick,
    Ban,
    Unban,
    Token,
    Forget,
}

impl Sanction {
    /// `rest` is a word or a quoted name, and then any reason. Where there can be no reason, it is
    /// all the name.
    fn on(self, rest: &str) -> Result<Order, String> {
        let (who, why) = match rest.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
            Some(quoted) => quoted,
            None if matches!(self, Self::Kick | Self::Ban) => {
                rest.split_once(' ').unwrap_or((rest, ""))
            }
            None => (rest, ""),
        };
        let why = Some(why.trim()).filter(|why| !why.is_empty()).unwrap_or("by the operator");
        match who {
            "" => Err("say who: a name, or #ID from `players`".into()),
            _ => Ok(Order::Sanction(self, who.into(), why.into())),
        }
    }
}

impl FromStr for Order {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let line = line.trim_start_matches('\u{feff}').trim();
        let rest = line.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim());
        Ok(match line.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            ["start"] => Self::Start,
            ["stop"] => Self::Stop,
            ["restart"] => Self::Restart,
            ["r" | "reload"] => Self::Reload,
            ["do", _, ..] => Self::Do(rest.to_owned()),
            ["set", _, ..] => {
                let (key, value) =
                    (rest.split_once('=').or_else(|| rest.split_once(char::is_whitespace)))
                        .ok_or("set takes KEY=VALUE")?;
                Self::Set(key.trim().to_lowercase(), value.trim().trim_matches('"').to_owned())
            }
            ["match" | "lobby"] => Self::Match,
            ["match", "start"] | ["start", "match"] | ["begin"] => Self::StartMatch,
            ["match", "end"] | ["end", "match"] => Self::EndMatch,
            ["players" | "list" | "who", ..] => Self::Players(rest.to_lowercase()),
            ["kick", ..] => Sanction::Kick.on(rest)?,
            ["ban", ..] => Sanction::Ban.on(rest)?,
            ["unban", ..] => Sanction::Unban.on(rest)?,
            ["token", ..] => Sanction::Token.on(rest)?,
            ["forget", ..] => Sanction::Forget.on(rest)?,
            ["stats" | "status"] => Self::Stats,
            ["debug"] => Self::Debug,
            ["bots"] => Self::CountBots,
            ["bots", count] => Self::AddBots(bot_count(count)?, Layout::Clustered),
            ["bots", count, layout] => Self::AddBots(bot_count(count)?, layout.parse()?),
            ["nobots" | "rmbots"] => Self::RemoveBots,
            ["help" | "?"] => Self::Help,
            ["exit" | "quit" | "q"] => Self::Exit,
            _ => return Err(format!("unknown command {line:?}: `help` lists them")),
        })
    }
}

fn bot_count(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| format!("{text:?} is not a number of bots"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_are_read_as_people_type_them() {
        assert_eq!(" BOTS  5 \r\n".parse(), Ok(Order::AddBots(5, Layout::Clustered)));
        assert_eq!("bots 5 s".parse(), Ok(Order::AddBots(5, Layout::Spread)));
        assert_eq!("DO give Ada 5".parse(), Ok(Order::Do("give Ada 5".into())));
        assert_eq!("bots -1".parse::<Order>().unwrap_err(), "\"-1\" is not a number of bots");
        assert!("\x1b[2J".parse::<Order>().unwrap_err().starts_with("unknown command \"\\u{1b}"));
    }
}

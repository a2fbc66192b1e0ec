//! What an operator can ask of a running host.

use std::str::FromStr;

use mordant_runtime::{Layout, without_bom};

use mordant_sim::words::{self, Word};

/// What came of a command: words for the operator, either way.
pub(crate) type Answer = Result<String, String>;

/// Far more than any command. A longer line is refused.
pub(crate) const LINE_BYTES: u64 = 4096;

pub(crate) const HELP: &str = "\
start                      open the port
stop                       tell the clients, close the port and keep the world
restart                    stop, then start
r, reload                  load the script again (saving it does that too)
reload --force             even if it is empty, or `mordant check` finds problems in it
do WORDS                   give a command to the script's on_command; \"two words\" are one
set KEY=VALUE              change a rule setting, if the world can take that now
match                      the match, and who is in it
match start, begin         start it with those in the lobby, ready or not
match end                  end it with no winner
rooms [TEXT]               list the rooms, or those whose names have TEXT
room NAME COMMAND          give a command to one room: do, set, match, players, kick, reload, bots
players [TEXT]             list those who are here, or all whose names have TEXT
player WHO                 all that the host has of a player, as JSON; WHO is a name, \"a name\", #ID or account:SUBJECT
player WHO do WORDS        give a command to on_command, wherever they are
kick WHO [REASON]          throw a player out
ban WHO [TIME] [REASON]    and keep them and their address out, for good or for a TIME like 30m, 12h or 7d
unban WHO|ADDRESS          let them in again
mute WHO [TIME], unmute    refuse their chat, or take it again
rename WHO NAME            give them another name
create ACCOUNT [NAME]      make a player for an account
link WHO ACCOUNT           have that account's tickets lead to them
logout WHO                 end their connection, and refuse the tokens and tickets that they have
token WHO                  give them a new token, for one that is lost
forget WHO                 remove a player who is away, for good
erase WHO                  the same for any player, with their account
stats, status              the tick, the players and the traffic
debug                      switch the debug log on or off
bots N [spread|clustered]  add bots (clustered by default; s and c for short)
bots                       count the bots
nobots, rmbots             remove the bots
drain [TIME]               open no more rooms, let the matches finish, and exit; at the latest after a TIME
help                       this list
exit, quit, q              tell the clients, finish the world file and exit";

#[derive(Debug, PartialEq)]
pub(crate) enum Command {
    Start,
    Stop,
    Restart,
    Reload {
        force: bool,
    },
    Do(Vec<String>),
    Set(String, String),
    Match,
    StartMatch,
    EndMatch,
    Rooms(String),
    /// For one room, by its name.
    In(String, Box<Command>),
    Players(String),
    /// With whom it is about, and then any reason. Only the world can tell where a name ends.
    Moderate(Action, Vec<Word>),
    /// An account, and perhaps a name.
    Create(String, Option<String>),
    Stats,
    Debug,
    AddBots(usize, Layout),
    CountBots,
    RemoveBots,
    Help,
    /// For at most so many milliseconds.
    Drain(Option<u64>),
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Kick,
    Ban,
    Unban,
    Token,
    Forget,
    Mute,
    Unmute,
    Rename,
    Link,
    LogOut,
    Erase,
    /// They are shown, or given a `do`.
    Visit,
}

impl FromStr for Command {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let line = without_bom(line).trim();
        Self::read(&words::split(line)?, line)
    }
}

impl Command {
    fn read(words: &[Word], line: &str) -> Result<Self, String> {
        let lower: Vec<_> = words.iter().map(|word| word.text.to_lowercase()).collect();
        let rest = words.get(1..).unwrap_or_default();
        let moderate = |action| match rest {
            [] => Err("say who: a name, or #ID from `players`".to_owned()),
            _ => Ok(Self::Moderate(action, rest.to_vec())),
        };
        Ok(match lower.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["start"] => Self::Start,
            ["stop"] => Self::Stop,
            ["restart"] => Self::Restart,
            ["r" | "reload"] => Self::Reload { force: false },
            ["r" | "reload", "--force"] => Self::Reload { force: true },
            ["do"] => return Err("do takes a name for the script: do NAME WORDS…".into()),
            ["do", _, ..] => Self::Do(rest.iter().map(|word| word.text.clone()).collect()),
            ["set", _, ..] => {
                let pair = words::join(rest);
                let (key, value) =
                    pair.split_once('=').or(pair.split_once(' ')).ok_or("set takes KEY=VALUE")?;
                Self::Set(key.trim().to_lowercase(), value.trim().trim_matches('"').to_owned())
            }
            ["match" | "lobby"] => Self::Match,
            ["match", "start"] | ["start", "match"] | ["begin"] => Self::StartMatch,
            ["match", "end"] | ["end", "match"] => Self::EndMatch,
            ["players" | "list" | "who", ..] => Self::Players(words::join(rest).to_lowercase()),
            ["rooms", ..] | ["room", _] => Self::Rooms(words::join(rest).to_lowercase()),
            ["room", name, next, ..] if next != "room" => {
                Self::In(name.into(), Self::read(&rest[1..], line)?.into())
            }
            ["kick", ..] => moderate(Action::Kick)?,
            ["ban", ..] => moderate(Action::Ban)?,
            ["unban", ..] => moderate(Action::Unban)?,
            ["token", ..] => moderate(Action::Token)?,
            ["forget", ..] => moderate(Action::Forget)?,
            ["mute", ..] => moderate(Action::Mute)?,
            ["unmute", ..] => moderate(Action::Unmute)?,
            ["rename", ..] => moderate(Action::Rename)?,
            ["link", ..] => moderate(Action::Link)?,
            ["logout", ..] => moderate(Action::LogOut)?,
            ["erase", ..] => moderate(Action::Erase)?,
            ["player" | "export", ..] => moderate(Action::Visit)?,
            ["create"] => return Err("create takes an account, and then any name".into()),
            ["create", _, ..] => Self::Create(
                rest[0].text.clone(),
                (rest.len() > 1).then(|| words::join(&rest[1..])),
            ),
            ["stats" | "status"] => Self::Stats,
            ["debug"] => Self::Debug,
            ["bots"] => Self::CountBots,
            ["bots", count] => Self::AddBots(bot_count(count)?, Layout::Clustered),
            ["bots", count, layout] => Self::AddBots(bot_count(count)?, layout.parse()?),
            ["nobots" | "rmbots"] => Self::RemoveBots,
            ["drain"] => Self::Drain(None),
            ["drain", time] => {
                Self::Drain(Some(duration_ms(time).ok_or("drain takes a time like 90s or 30m")?))
            }
            ["help" | "?"] => Self::Help,
            ["exit" | "quit" | "q"] => Self::Exit,
            _ => return Err(format!("unknown command {line:?}: `help` lists them")),
        })
    }
}

/// A time like `90s`, `30m`, `12h` or `7d`, in milliseconds.
pub(crate) fn duration_ms(text: &str) -> Option<u64> {
    let (count, unit) = text.split_at(text.find(|it: char| !it.is_ascii_digit())?);
    let seconds = match &*unit.to_ascii_lowercase() {
        "s" => 1,
        "m" | "min" => 60,
        "h" => 3_600,
        "d" => 86_400,
        _ => return None,
    };
    count.parse::<u64>().ok().filter(|it| *it > 0)?.checked_mul(seconds * 1000)
}

fn bot_count(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| format!("{text:?} is not a number of bots"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_read_as_people_type_them() {
        assert_eq!(" BOTS  5 \r\n".parse(), Ok(Command::AddBots(5, Layout::Clustered)));
        assert_eq!("bots 5 s".parse(), Ok(Command::AddBots(5, Layout::Spread)));
        assert_eq!(
            "\u{feff}DO give \"Ada L\" 5".parse(),
            Ok(Command::Do(["give", "Ada L", "5"].map(String::from).into()))
        );
        assert_eq!("bots -1".parse::<Command>().unwrap_err(), "\"-1\" is not a number of bots");
        assert!("\x1b[2J".parse::<Command>().unwrap_err().starts_with("unknown command \"\\u{1b}"));
    }
}

//! The bytes of ticks, for a world file and for a replica. Nearly every input is a step or a turn, and players are heard
//! roughly in the order of their ids, so most take one byte. `docs/world-file.md` has the layout.

use mordant_sim::{Command, Direction, Input, PlayerId, World, WorldHash};

use crate::fields::{put, take};

/// All that is needed to run one tick again, and to check the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TickRecord {
    /// What went in.
    pub inputs: Vec<Input>,
    /// What came out. It is left out if the tick changed nothing but the clock.
    pub hash: Option<WorldHash>,
}

// The top two bits of a token. The next two are a direction.
const STEP: u8 = 0x00;
const TURN_AND_STEP: u8 = 0x40;
const TURN: u8 = 0x80;

const OTHER_INPUT: u8 = 0xC0;
const END_OF_TICK: u8 = 0xC1;
const END_OF_STILL_TICK: u8 = 0xC2;

const NUMBERED: u8 = 0x08;
/// How far the player's id is above the one before, or 0 if that follows the token.
const GAP: u8 = 0x07;

/// The number of the step that can share a token with a turn.
fn following(number: u32) -> u32 {
    if number == 0 { 0 } else { number.wrapping_add(1) }
}

impl TickRecord {
    /// What a record keeps of the hash of the tick that `world` has just run.
    pub fn hash_of(world: &World) -> Option<WorldHash> {
        (!world.is_still()).then(|| world.hash())
    }

    /// Whether `world`, which has just run this tick, got the same result.
    pub fn agrees_with(&self, world: &World) -> bool {
        self.hash.map_or(world.is_still(), |hash| hash == world.hash())
    }

    /// Appends the bytes of a tick that had these inputs, and gave this hash.
    pub fn write(inputs: &[Input], hash: Option<WorldHash>, out: &mut Vec<u8>) {
        let (mut inputs, mut last) = (inputs.iter().peekable(), PlayerId(0));
        while let Some(input) = inputs.next() {
            let (player, number, kind, way) = match *input {
                Input::Command { player, number, command: Command::Step(way) } => {
                    (player, number, STEP, way)
                }
                Input::Command { player, number, command: Command::Turn(way) } => {
                    let step = Input::Command {
                        player,
                        number: following(number),
                        command: Command::Step(way),
                    };
                    (player, number, inputs.next_if_eq(&&step).map_or(TURN, |_| TURN_AND_STEP), way)
                }
                _ => {
                    put(out, &(OTHER_INPUT, input));
                    continue;
                }
            };
            let gap = player.0.wrapping_sub(std::mem::replace(&mut last, player).0);
            let short_gap = if gap <= GAP.into() { gap as u8 } else { 0 };
            out.push(kind | (way as u8) << 4 | if number == 0 { 0 } else { NUMBERED } | short_gap);
            if short_gap == 0 {
                put(out, &(gap as i64));
            }
            if number != 0 {
                put(out, &number);
            }
        }
        match hash {
            Some(hash) => put(out, &(END_OF_TICK, hash)),
            None => out.push(END_OF_STILL_TICK),
        }
    }

    /// Takes the first tick off `bytes`, unless it is malformed.
    pub fn read(bytes: &mut &[u8]) -> Option<Self> {
        let (mut inputs, mut player) = (Vec::new(), PlayerId(0));
        loop {
            match take(bytes)? {
                OTHER_INPUT => inputs.push(take(bytes)?),
                END_OF_TICK => return Some(Self { inputs, hash: Some(take(bytes)?) }),
                END_OF_STILL_TICK => return Some(Self { inputs, hash: None }),
                0xC3.. => return None,
                token => {
                    let gap = if token & GAP == 0 { take(bytes)? } else { i64::from(token & GAP) };
                    player.0 = player.0.wrapping_add_signed(gap);
                    let mut number = if token & NUMBERED == 0 { 0 } else { take(bytes)? };
                    let (kind, way) = (token & 0xC0, Direction::ALL[usize::from(token >> 4 & 3)]);
                    if kind != STEP {
                        inputs.push(Input::Command { player, number, command: Command::Turn(way) });
                        number = following(number);
                    }
                    if kind != TURN {
                        inputs.push(Input::Command { player, number, command: Command::Step(way) });
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use mordant_sim::Direction::*;
    use mordant_sim::Random;

    use super::*;

    fn encode(ticks: &[TickRecord]) -> Vec<u8> {
        let mut out = Vec::new();
        ticks.iter().for_each(|tick| TickRecord::write(&tick.inputs, tick.hash, &mut out));
        out
    }

    fn decode(mut bytes: &[u8]) -> Option<Vec<TickRecord>> {
        std::iter::from_fn(|| (!bytes.is_empty()).then(|| TickRecord::read(&mut bytes))).collect()
    }

    fn command(player: u64, number: u32, command: Command) -> Input {
        Input::Command { player: PlayerId(player), number, command }
    }

    #[test]
    fn a_tick_byte_by_byte() {
        let inputs = vec![
            command(3, 0, Command::Step(South)),
            command(5, 0, Command::Turn(East)),
            command(5, 0, Command::Step(East)),
            Input::Lost(PlayerId(9)),
            command(4, 7, Command::Turn(West)),
        ];
        let ticks = [TickRecord { inputs, hash: Some(WorldHash { rules: 1, game: 2 }) }];
        let bytes = [
            &[0x23][..],   // a step south, by player 0 + 3
            &[0x52],       // a turn and a step east, by player 3 + 2
            &[0xC0, 3, 9], // another input: the fourth kind, `Lost`, of player 9
            &[0xB8, 1, 7], // a turn west, by player 5 − 1, as their command 7
            &[0xC1, 1, 2], // the end, and the hash
        ];
        assert_eq!(encode(&ticks), bytes.concat());
        assert_eq!(decode(&bytes.concat()).unwrap(), ticks);
        assert!((1..11).all(|len| decode(&bytes.concat()[..len]).is_none()));
    }

    #[test]
    fn any_inputs_come_back_as_they_were() {
        let mut random = Random::new(1);
        let mut pick = |choices: &[u64]| choices[random.below(choices.len() as u64) as usize];
        let mut tick = |count| {
            let input = |_| {
                let way = Direction::ALL[pick(&[0, 3]) as usize];
                let choices = [Command::Step(way), Command::Turn(way), Command::Attack];
                let what = choices[pick(&[0, 0, 1, 1, 2]) as usize].clone();
                command(
                    pick(&[0, 1, 1, 1, 8, 9, 300, u64::MAX]),
                    pick(&[0, 0, 1, 2, u32::MAX.into()]) as u32,
                    what,
                )
            };
            TickRecord {
                inputs: (0..count).map(input).collect(),
                hash: (count % 3 > 0).then_some(WorldHash { rules: !0, game: count }),
            }
        };
        let ticks: Vec<_> = (0..200).map(&mut tick).collect();
        assert_eq!(decode(&encode(&ticks)).unwrap(), ticks);
    }
}

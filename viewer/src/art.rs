//! The pictures of tiles and units, by kind. `docs/scripting.md` lists the kinds.

use mordant_client::Seen;
use mordant_sim::Tile;

use crate::canvas::blend;

/// Dots to the side of a picture.
pub(crate) const DOTS: i32 = 8;

pub(crate) const VOID: u32 = 0x101218;
pub(crate) const INK: u32 = 0x1A1C24;
pub(crate) const PAPER: u32 = 0xF2F0E6;

/// Okabe and Ito's colours, which people with the common kinds of colour blindness can tell apart.
pub(crate) const PLAYERS: [u32; 7] =
    [0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7];

pub(crate) const GROUND: u32 = 0x3E4A45;
pub(crate) const STONE: u32 = 0x6B6F80;

/// Rows from the top, with `|` between. `#` is the picture's colour, `+` a lighter and `-` a darker
/// shade of it, `o` is paper, `x` is ink, `.` is the ground and a space is nothing.
type Dots = &'static str;

const FLOOR: Dots = "########|########|##+#####|########|######-#|########|###-####|########";
const WALL: Dots = "+++-++++|###-####|###-####|--------|+++++++-|#######-|#######-|--------";
const TREE: Dots = "..++#...|.++###..|++####-.|+####--.|.###--..|..---...|...x....|..xxx...";
const WATER: Dots = "########|#++#####|####+###|########|#####++#|##+#####|########|########";
const ICE: Dots = "+#######|####o###|###o####|##o###+#|#####+##|########|#+######|#######-";
const TRAP: Dots = "........|.o...o..|.#-..#-.|.xx..xx.|...o....|...#-...|...xx...|........";
const PORTAL: Dots = "..####..|.#++++#.|#+----+#|#+-oo-+#|#+-oo-+#|#+----+#|.#++++#.|..####..";
const DOOR: Dots = "xxxxxxxx|x+#-+#-x|x+#-+#-x|x+#-+#ox|x+#-+#xx|x+#-+#-x|x+#-+#-x|xxxxxxxx";
const BOARDS: Dots = "#####-##|##+##-##|#####-##|--------|#-######|#-###+##|#-######|--------";

/// By facing.
const PERSON: [Dots; 4] = [
    "  xxxx  | x++++x | x####x | x####x |x------x|x#----#x| x----x | xx  xx ",
    "  xxxx  | x++++x | x##oxx | x####x | x----x | x-##-x | x----x |  xx xx ",
    "  xxxx  | x++++x | xoxxox | x####x |x------x|x#----#x| x----x | xx  xx ",
    "  xxxx  | x++++x | xxo##x | x####x | x----x | x-##-x | x----x | xx xx  ",
];
const SLIME: Dots = "        |        |  xxxx  | x++##x |x+o##o#x|x#x##x#x|x------x| xxxxxx ";
const GOLD: Dots = "        |        |   xx   |  x+#x  | x+o#-x | x+##-x |  x--x  |   xx   ";
const KEY: Dots = "        |        | ++     |+  #####|+  #  - | --   - |        |        ";
const POTION: Dots = "        |   xx   |  xoox  |  x++x  | x+###x | x###-x |  x--x  |   xx   ";
const SKELETON: Dots = "  ####  | #x##x# | ###### |  #xx#  |-  ##  -| -####- |   --   |  #  #  ";
const MERCHANT: Dots = "  ----  |--------| xoxxox | xoooox |x##++##x|xo#++#ox| x####x | xxxxxx ";

/// Dots, and the colours that fill them.
pub(crate) struct Picture {
    pub(crate) dots: Dots,
    colour: u32,
    /// How far the shades are from the colour, in parts of 256.
    contrast: u32,
    ground: u32,
}

impl Picture {
    /// A kind that has no picture is plain floor or wall, in a tint of its own.
    pub(crate) fn of_tile(tile: Tile) -> Self {
        let tint = |base| blend(base, u32::from(tile.kind).wrapping_mul(0x9E37_79B1) >> 8, 48);
        let (dots, colour, contrast) = match (tile.kind, tile.blocked) {
            (0, false) => (FLOOR, GROUND, 16),
            (0 | 1, true) => (WALL, STONE, 70),
            (2, true) => (TREE, 0x2F7A4A, 70),
            (3, true) => (WATER, 0x2A5C9A, 60),
            (4, false) => (WATER, 0x55503A, 24),
            (5, false) => (ICE, 0x8FBFD6, 50),
            (6, false) => (TRAP, 0xB04A4A, 80),
            (7, false) => (PORTAL, 0x8A54C4, 80),
            (8, _) => (DOOR, 0xA8742E, 70),
            (9, false) => (BOARDS, 0x6A5038, 36),
            (_, false) => (FLOOR, tint(GROUND), 16),
            (_, true) => (WALL, tint(STONE), 70),
        };
        let dyed = |colour| if tile.dye == 0 { colour } else { blend(colour, tile.dye, 130) };
        Self { dots, colour: dyed(colour), contrast, ground: dyed(GROUND) }
    }

    pub(crate) fn of_unit(unit: &Seen) -> Self {
        let (dots, usual) = match unit.kind {
            1 => (SLIME, PLAYERS[2]),
            2 => (GOLD, 0xF0C030),
            3 => (KEY, PLAYERS[3]),
            4 => (POTION, 0xE0507A),
            5 => (SKELETON, 0xD8D4C0),
            6 => (MERCHANT, PLAYERS[6]),
            _ => (PERSON[unit.facing as usize], 0xA0A4B0),
        };
        let colour = match (unit.colour, unit.owner) {
            (0, Some(owner)) => PLAYERS[(owner.0.wrapping_sub(1) % PLAYERS.len() as u64) as usize],
            (0, None) => usual,
            (colour, _) => colour,
        };
        Self { dots, colour, contrast: 70, ground: GROUND }
    }

    /// What a mark in the dots stands for.
    pub(crate) fn shade(&self, mark: u8) -> u32 {
        match mark {
            b'+' => blend(self.colour, PAPER, self.contrast),
            b'-' => blend(self.colour, INK, self.contrast),
            b'o' => PAPER,
            b'x' => INK,
            b'.' => self.ground,
            _ => self.colour,
        }
    }
}

//! Colours, as `0xRRGGBB`.

pub(crate) const VOID: u32 = 0x10_1218;
pub(crate) const INK: u32 = 0x1A_1C24;
pub(crate) const PAPER: u32 = 0xF2_F0E6;
pub(crate) const HURT: u32 = 0xFF_7A59;
pub(crate) const WELL: u32 = 0x7F_E0C0;

/// Okabe and Ito's colours, which people with the common kinds of colour blindness can tell apart.
/// Their black would not show, so the last is white.
pub(crate) const PLAYERS: [u32; 8] =
    [0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7, 0xE8E8E8];

/// `share` parts in 256 of `over`, and the rest of `under`.
pub(crate) fn blend(under: u32, over: u32, share: u32) -> u32 {
    let lanes = |mask: u32| (((under & mask) * (256 - share) + (over & mask) * share) >> 8) & mask;
    lanes(0xFF00FF) | lanes(0x00FF00)
}

/// What is out of sight.
pub(crate) fn dimmed(colour: u32) -> u32 {
    blend(colour, VOID, 140)
}

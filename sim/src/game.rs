//! Rules in Rust. A game's own state is hashed, stored, undone, dumped and compared with the rest of the
//! world's, and needs no code for that but serde's derives. `docs/rust.md` is the manual.
//!
//! For fractions, depend on the crate `fixed`, with its feature `serde`. It is not exported here, as its
//! comparisons with integers would make `a < b.into()` ambiguous in every crate that uses this one.
//!
//! ```
//! use mordant_sim::game::{Ctx, Game, Phase, Result};
//! use mordant_sim::{Input, PlayerId, Setup, World};
//!
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Burning {
//!     rate: u32,
//! }
//!
//! fn ignite(cx: &mut Ctx, player: PlayerId) -> Result {
//!     let unit = cx.player(player)?.units()[0];
//!     cx.set(unit, Burning { rate: 3 })
//! }
//!
//! fn burn(cx: &mut Ctx) -> Result {
//!     for (unit, fire) in cx.query::<Burning>() {
//!         cx.damage(unit, fire.rate)?;
//!     }
//!     Ok(())
//! }
//!
//! let game = Game::new("fire", 1).component::<Burning>("burning");
//! let mut setup = Setup::default();
//! setup.game = Some(game.hook("on_player_joined", ignite).system(Phase::AfterOrders, burn));
//! let mut world = World::new(setup)?;
//! world.tick(&[Input::join(PlayerId(1))]);
//! assert_eq!(world.first_unit(PlayerId(1)).unwrap().hp, 97);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use crate::rules::game::{Ctx, Error, Game, Handler, Phase, Result};
pub use crate::store::{SentTo, State};

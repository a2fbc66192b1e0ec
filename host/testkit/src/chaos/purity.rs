//! Finds which piece of a game's Rust is impure. Each tick is run by the host, by the judge, by replicas
//! and after crashes, and the same past must always lead a piece to the same result.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use mordant_sim::game::Game;

/// The results that are kept, in two generations: some 70 MB.
const RESULTS: usize = 1 << 20;

#[derive(Debug, Default)]
struct Results {
    newer: HashMap<u64, u64>,
    older: HashMap<u64, u64>,
    impure: BTreeSet<&'static str>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Purity(Arc<Mutex<Results>>);

impl Purity {
    pub(super) fn watch(&self, game: Game) -> Game {
        let results = self.0.clone();
        game.watched(Arc::new(move |name, past, result| {
            let Results { newer, older, impure } =
                &mut *results.lock().expect("nothing panics with it");
            if newer.len() >= RESULTS {
                *older = std::mem::take(newer);
            }
            if *older.get(&past).unwrap_or_else(|| newer.entry(past).or_insert(result)) != result {
                impure.insert(name);
            }
        }))
    }

    /// What explains a failure, if anything has been found. One that only sets off the same deaths in
    /// another order may be harmless, so this alone fails no run.
    pub(super) fn verdict(&self) -> Option<String> {
        let names = Vec::from_iter(self.0.lock().expect("nothing panics with it").impure.clone());
        (!names.is_empty()).then(|| {
            format!(
                "`{}` gave two results from the same world: does it read a clock, keep a static or walk a HashMap?",
                names.join("` and `")
            )
        })
    }
}

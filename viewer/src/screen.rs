//! What the script shows beside its panels, from one frame to the next: its elements, with their
//! countdowns running, and the cues that have words.

use mordant_sim::{Fields, Pos, Rect, Value};

/// The cues that show at once.
const CUES: usize = 100;

/// The fields of a cue that have words, each with how long it shows unless the cue says.
const WORDS: [(&str, u64); 3] = [("say", 4000), ("float", 1000), ("banner", 2000)];

pub(crate) struct Element {
    pub(crate) name: String,
    pub(crate) fields: Fields,
    /// For a countdown.
    pub(crate) left_ms: u64,
}

/// Words that pass.
pub(crate) struct Words {
    /// `say`, `float` or `banner`.
    pub(crate) sort: &'static str,
    pub(crate) cue: Fields,
    pub(crate) age_ms: u64,
    pub(crate) life_ms: u64,
}

#[derive(Default)]
pub(crate) struct Screen {
    /// By name, but for their `order`.
    elements: Vec<Element>,
    pub(crate) words: Vec<Words>,
}

impl Screen {
    /// `elapsed_ms` is of the world's time.
    pub(crate) fn take<'a>(
        &mut self,
        all: impl Iterator<Item = (&'a str, Fields)>,
        elapsed_ms: u64,
    ) {
        let element = |(name, fields): (&str, Fields)| {
            let left_ms = match self.elements.iter().find(|it| it.fields.is_same(&fields)) {
                Some(old) => old.left_ms.saturating_sub(elapsed_ms),
                None => fields.number("ms").unwrap_or(0),
            };
            Element { name: name.into(), fields, left_ms }
        };
        self.elements = all.map(element).collect();
        self.elements.sort_by_key(|it| it.fields.number::<i64>("order").unwrap_or(0));
    }

    pub(crate) fn age(&mut self, elapsed_ms: u64) {
        self.words.iter_mut().for_each(|it| it.age_ms += elapsed_ms);
        self.words.retain(|it| it.age_ms < it.life_ms);
    }

    pub(crate) fn hear(&mut self, cue: &Fields) {
        for (sort, usual_ms) in WORDS.into_iter().filter(|it| cue.text(it.0).is_some()) {
            // A speaker has one bubble, and the screen one passing banner.
            let is_replaced = |it: &Words| match sort {
                "say" => it.cue.get("unit") == cue.get("unit") && cue.get("unit").is_some(),
                _ => sort == "banner",
            };
            self.words.retain(|it| it.sort != sort || !is_replaced(it));
            self.words.drain(..self.words.len().saturating_sub(CUES - 1));
            let life_ms = cue.number("ms").unwrap_or(usual_ms);
            self.words.push(Words { sort, cue: cue.clone(), age_ms: 0, life_ms });
        }
    }

    /// The elements of one type.
    pub(crate) fn all<'a>(&'a self, form: &'a str) -> impl Iterator<Item = &'a Element> {
        self.elements.iter().filter(move |it| it.fields.is(form))
    }

    /// The button that has a key, such as `"e"` or `"space"`.
    pub(crate) fn button(&self, key: &str) -> Option<&Element> {
        self.all("button").find(|it| it.fields.text("key") == Some(key))
    }

    /// The tiles that the camera is fixed on.
    pub(crate) fn camera(&self) -> Option<Rect> {
        let fields = &self.all("camera").next()?.fields;
        let [x, y, width, height] =
            ["x", "y", "width", "height"].map(|it| fields.number::<u16>(it));
        let end = Pos::new(x?.checked_add(width?.max(1))?, y?.checked_add(height?.max(1))?);
        Some(Rect { min: Pos::new(x?, y?), end }).filter(|it| it.end.x.max(it.end.y) < 1 << 14)
    }

    /// Units of a lower layer are drawn first. Most are of layer 0.
    pub(crate) fn layer_of(&self, kind: u16) -> i32 {
        let Some(Element { fields, .. }) = self.all("order").next() else { return 0 };
        let place = |list| fields.list(list).iter().position(|it| *it == Value::from(kind));
        let below = place("below").map(|it| it as i32 - fields.list("below").len() as i32);
        below.or(place("above").map(|it| it as i32 + 1)).unwrap_or(0)
    }
}

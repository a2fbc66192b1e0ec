//! What the WebSocket port serves besides the socket: the page, the library and the game's art.

mod content;
mod links;
mod routes;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mordant_runtime::art::Art;
use mordant_runtime::{Config, Host};
use mordant_transport_tcp::Visit;
use serde_json::json;
use sha2::{Digest, Sha256};
use smol::channel::{Receiver, Sender};
use tracing::{info, warn};

use self::content::{Content, digest};
pub(crate) use self::links::Links;
use self::routes::{Shared, Visitor};
use crate::admin::handle::Admin;
use crate::http::{self, Caller, Pool, Site as _};

/// How often the art's files are looked at.
const PAUSE: Duration = Duration::from_millis(500);

/// The ports' end. It outlasts a port that is closed and opened again.
pub(crate) struct Site(Sender<Visit>);

/// The other end, until there is a world to describe.
pub(crate) struct Visits(Receiver<Visit>);

impl Site {
    pub(crate) fn new() -> (Self, Visits) {
        let (sender, receiver) = smol::channel::bounded(Visitor::CONNECTIONS);
        (Self(sender), Visits(receiver))
    }

    pub(crate) fn visits(&self) -> Sender<Visit> {
        self.0.clone()
    }
}

impl Visits {
    /// Also gives the host the art, for clients that are no browsers, and follows its files.
    pub(crate) fn serve(
        self,
        config: &Config,
        host: &mut Host,
        is_secure: bool,
        admin: Admin,
    ) -> Links {
        let (links, art) = (Links::of(config, is_secure), load(config));
        host.core_mut().set_art(art.manifest.clone(), art.files.clone());
        // Too short to tell the seed, which foretells a game's dice.
        let world = digest(Sha256::new_with_prefix(host.world().seed().to_le_bytes()));
        // Any host of a cluster takes a token, and a reload may come to any.
        let is_clustered = config.cluster.url().is_some();
        let identity = if is_clustered { &format!("cluster {}", config.name) } else { &world[..8] };
        let game = json!({
            "name": if config.name.is_empty() { "Mordant" } else { &config.name },
            "about": config.about,
            "identity": identity,
            "link": links.shared(),
            "rooms": config.limits.rooms > 0,
            "zones": config.zones().next().is_some(),
            "watch": config.limits.rooms_can_be_watched,
            "password": config.limits.password.is_some(),
        });
        let content = Arc::new(Mutex::new(Arc::new(Content::new(&art, game.clone()))));
        let (latest, own) = (content.clone(), config.clone());
        thread::spawn(move || {
            follow(art, &own, &admin, |art| {
                let new = Arc::new(Content::new(art, game.clone()));
                *latest.lock().unwrap_or_else(PoisonError::into_inner) = new;
            });
        });
        let framers = config.origins.iter().map(|it| format!(" {it}")).collect();
        thread::spawn(move || {
            let (start, spent_us) = (Instant::now(), RefCell::default());
            let shared = Rc::new(Shared { content, framers, is_clustered, start, spent_us });
            Pool::run(Visitor::CONNECTIONS, async |mut pool| {
                while let Ok(Visit { stream, peer, judge }) = self.0.recv().await {
                    let visitor = Visitor { shared: shared.clone(), peer, judge };
                    let serve = async move |it: &Caller| http::converse(stream, &visitor, it).await;
                    pool.add(peer, serve).await;
                }
            });
        });
        links
    }
}

fn load(config: &Config) -> Art {
    let art = Art::load(config);
    art.problems.iter().for_each(|it| warn!("left out of the art: {it}"));
    art
}

/// Until the host exits.
fn follow(mut art: Art, config: &Config, admin: &Admin, publish: impl Fn(&Art)) {
    loop {
        thread::sleep(PAUSE);
        if art.is_current() {
            continue;
        }
        // An editor may be halfway through.
        thread::sleep(PAUSE / 2);
        for map in art.edited_maps().map(Path::display) {
            warn!("{map} has been saved: start the host again to take its walls and places");
        }
        art = load(config);
        publish(&art);
        let (manifest, files) = (art.manifest.clone(), art.files.clone());
        let told = admin.ask(|core, _, reply| {
            core.set_art(manifest, files);
            _ = reply.try_send(());
        });
        let Some(()) = smol::block_on(told) else { return };
        info!("the art has been read again");
    }
}

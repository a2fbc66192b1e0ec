//! Every file that is served, by its path. All are in memory, so no request reaches the disk.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{LazyLock, OnceLock};

use flate2::Compression;
use flate2::write::GzEncoder;
use hyper::body::Bytes;
use mordant_runtime::art::{Art, media_type};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub(super) struct File {
    pub(super) bytes: Bytes,
    pub(super) media_type: &'static str,
    /// Whether its path has a hash in it, so that a browser need never ask again.
    pub(super) is_lasting: bool,
    /// Whether it is of the game's own page.
    pub(super) is_own: bool,
    tag: OnceLock<String>,
    gzipped: OnceLock<Bytes>,
}

impl File {
    pub(super) fn tag(&self) -> &str {
        self.tag.get_or_init(|| format!("W/\"{}\"", digest(Sha256::new_with_prefix(&self.bytes))))
    }

    /// Nothing, if it is of a type that is packed already.
    pub(super) fn gzipped(&self) -> Option<&Bytes> {
        let gains =
            ["text/", "application/", "image/svg"].iter().any(|it| self.media_type.starts_with(it));
        let pack = || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            encoder
                .write_all(&self.bytes)
                .and_then(|()| encoder.finish())
                .expect("it is memory")
                .into()
        };
        gains.then(|| self.gzipped.get_or_init(pack))
    }
}

pub(super) fn digest(hasher: Sha256) -> String {
    hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

type Files = HashMap<String, File>;

pub(super) struct Content {
    files: LazyLock<Files, Box<dyn FnOnce() -> Files + Send>>,
}

impl Content {
    /// The work is left to the first request.
    pub(super) fn new(art: &Art, mut game: Value) -> Self {
        game["art"] = art.manifest.as_str().into();
        let (art, page) = (art.files.clone(), art.page.clone());
        let list = move || {
            let mut files = HashMap::new();
            let mut add = |path: String, bytes, is_lasting, is_own| {
                let media_type = media_type(&path).unwrap_or("application/octet-stream");
                let (tag, gzipped) = Default::default();
                files.insert(path, File { bytes, media_type, is_lasting, is_own, tag, gzipped });
            };
            let hash = |hasher: Sha256, (_, text): &(_, &str)| hasher.chain_update(text);
            let version = digest(mordant_web::FILES.iter().fold(Sha256::new(), hash));
            for (path, text) in mordant_web::FILES {
                let small = minify(path, text).map_or(Bytes::from(*text), Bytes::from);
                add(format!("{version}/{path}"), small, true, false);
                if path.starts_with("client/") {
                    add((*path).into(), Bytes::from(*text), false, false);
                }
            }
            let index = Bytes::from(index(&version, &game));
            add("index.html".into(), index.clone(), false, false);
            add("play.html".into(), index, false, false);
            page.into_iter().for_each(|(path, it)| add(path, Bytes::from_owner(it), false, true));
            for (name, bytes) in art {
                add(format!("art/{name}"), Bytes::from_owner(bytes), true, false);
            }
            add("game.json".into(), game.to_string().into(), false, false);
            files
        };
        Self { files: LazyLock::new(Box::new(list)) }
    }

    /// A proxy may leave its own folders at the start of a path, so those are passed over.
    pub(super) fn find(&self, path: &str) -> Option<&File> {
        let path = if path.ends_with('/') { &format!("{path}index.html") } else { path };
        let mut tails = path.match_indices('/').take(8).map(|(at, _)| &path[at + 1..]);
        tails.find_map(|it| self.files.get(it)).filter(|_| !path.contains("/.."))
    }
}

/// Without comments and spaces, if it is a script or a style sheet.
fn minify(path: &str, text: &str) -> Option<String> {
    match path.rsplit_once('.')?.1 {
        "js" => minifier::js::minify(text).ok().map(|it| it.to_string()),
        "css" => minifier::css::minify(text).ok().map(|it| it.to_string()),
        _ => None,
    }
}

/// The page, with what a chat program shows of its link. It asks for all its modules at once.
fn index(version: &str, game: &Value) -> String {
    let [name, about] = ["name", "about"].map(|key| {
        let text = game[key].as_str().unwrap_or_default();
        text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
    });
    let mut head = format!(
        "<title>{name}</title>\n<meta name=\"mordant\">\n<meta property=\"og:title\" content=\"{name}\">\n\
         <meta name=\"description\" property=\"og:description\" content=\"{about}\">"
    );
    for (path, _) in mordant_web::FILES.iter().filter(|it| it.0.ends_with(".js")) {
        head += &format!("\n<link rel=\"modulepreload\" href=\"{version}/{path}\">");
    }
    let page = mordant_web::INDEX.replace("\"page/", &format!("\"{version}/page/"));
    let page: Vec<_> = page.lines().map(str::trim).collect();
    page.join("\n").replace("<title>Mordant</title>", &head)
}

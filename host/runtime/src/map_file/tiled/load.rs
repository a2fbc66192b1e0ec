//! Reads a map, and joins it to the tilesets and templates that it names.

use std::collections::BTreeMap;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::budget::Budget;
use super::model::{Layer, Object, Template, TiledMap, Tileset, Tilesets};
use super::tmx;
use super::xml::Element;
use crate::map_file::problem::{FILE_BYTES, Problem};
use crate::text_file::read_text;

/// A map names a template, which names a tileset.
const FILE_DEPTH: usize = 16;
const TILESETS: usize = 4096;

pub(super) struct Loaded {
    /// Its tilesets have moved to `tilesets`.
    pub(super) map: TiledMap,
    pub(super) tilesets: Tilesets,
    pub(super) tileset_files: Vec<PathBuf>,
}

pub(super) fn load(path: &Path, text: &str, budget: &mut Budget) -> Result<Loaded, Problem> {
    let mut map: TiledMap = parse(text, "map", tmx::map)?;
    let mut loader =
        Loader { budget, depth: 0, tilesets: BTreeMap::new(), templates: BTreeMap::new() };
    let tilesets = loader.tilesets(path, take(&mut map.tilesets))?;
    map.layers.iter_mut().try_for_each(|layer| loader.link_layer(path, layer, &tilesets))?;
    Ok(Loaded { map, tilesets, tileset_files: loader.tilesets.into_keys().collect() })
}

/// Reads a file of this `kind`, from XML or JSON.
fn parse<T: DeserializeOwned>(
    text: &str,
    kind: &str,
    from_xml: fn(&Element<'_>) -> Result<T, Problem>,
) -> Result<T, Problem> {
    #[derive(Deserialize)]
    struct Header {
        r#type: Option<String>,
    }
    let expect = |found: &str| match found == kind {
        true => Ok(()),
        false => Err(Problem::whole(format!("it holds {found:?}, and not a Tiled {kind}"))),
    };
    if !text.trim_start().starts_with('{') {
        let root = Element::root(text)?;
        expect(root.name())?;
        return from_xml(&root);
    }
    let broken = |why: serde_json::Error| {
        Problem::at(why.line(), format_args!("its JSON cannot be read: {why}"))
    };
    expect(
        serde_json::from_str::<Header>(text).map_err(broken)?.r#type.as_deref().unwrap_or(kind),
    )?;
    serde_json::from_str(text).map_err(broken)
}

/// Each method takes the file that it works in, as that is what the names of others start from.
struct Loader<'a> {
    budget: &'a mut Budget,
    depth: usize,
    tilesets: BTreeMap<PathBuf, Rc<Tileset>>,
    templates: BTreeMap<PathBuf, Rc<Object>>,
}

impl Loader<'_> {
    /// What `build` makes of the file that `from` names. Each is read once.
    fn open<T>(
        &mut self,
        (from, name): (&Path, &str),
        cache: fn(&mut Self) -> &mut BTreeMap<PathBuf, Rc<T>>,
        build: fn(&mut Self, &Path, &str) -> Result<T, Problem>,
    ) -> Result<Rc<T>, Problem> {
        let path = from.parent().unwrap_or(from).join(name);
        let key = path.canonicalize().unwrap_or_else(|_| path.clone());
        if let Some(known) = cache(self).get(&key) {
            return Ok(known.clone());
        } else if self.depth == FILE_DEPTH {
            let why = format!("it includes itself, or files more than {FILE_DEPTH} deep");
            return Err(Problem::whole(why));
        }
        let text = read_text(&path, FILE_BYTES).map_err(|why| {
            Problem::whole(format!("{why} (put it there, or embed it in the map)"))
        })?;
        self.depth += 1;
        let built = Rc::new(build(self, &path, &text).map_err(|problem| problem.in_file(&path))?);
        self.depth -= 1;
        cache(self).insert(key, built.clone());
        Ok(built)
    }

    fn tilesets(&mut self, file: &Path, listed: Vec<Tileset>) -> Result<Tilesets, Problem> {
        if listed.len() > TILESETS {
            return Err(Problem::whole(format!("it has more than {TILESETS} tilesets")));
        }
        let load = |tileset: Tileset| {
            let first = tileset.firstgid.unwrap_or(1);
            let Some(source) = &tileset.source else {
                return Ok((first, Rc::new(self.link_tileset(file, tileset)?)));
            };
            let build = |loader: &mut Self, file: &Path, text: &str| {
                loader.link_tileset(file, parse(text, "tileset", tmx::tileset)?)
            };
            Ok((first, self.open((file, source), |it| &mut it.tilesets, build)?))
        };
        listed.into_iter().map(load).collect::<Result<_, _>>().map(Tilesets)
    }

    fn link_tileset(&mut self, file: &Path, mut tileset: Tileset) -> Result<Tileset, Problem> {
        tileset.folder = file.parent().unwrap_or(file).into();
        for (id, properties) in take(&mut tileset.tileproperties) {
            tileset.tiles.entry(id).or_default().properties = properties;
        }
        for shapes in tileset.tiles.values_mut().filter_map(|tile| tile.objectgroup.as_mut()) {
            self.link_layer(file, shapes, &Tilesets::default())?;
        }
        Ok(tileset)
    }

    fn link_layer(
        &mut self,
        file: &Path,
        layer: &mut Layer,
        sets: &Tilesets,
    ) -> Result<(), Problem> {
        layer.objects.iter_mut().try_for_each(|object| self.link_object(file, object, sets))?;
        layer.layers.iter_mut().try_for_each(|layer| self.link_layer(file, layer, sets))
    }

    fn link_object(
        &mut self,
        file: &Path,
        object: &mut Object,
        sets: &Tilesets,
    ) -> Result<(), Problem> {
        object.tile = sets.find(object.gid).map(|(_, tile)| tile);
        let Some(name) = object.template.take() else { return Ok(()) };
        let build = |loader: &mut Self, file: &Path, text: &str| {
            let Template { tileset, mut object } = parse(text, "template", tmx::template)?;
            let tilesets = loader.tilesets(file, tileset.into_iter().collect())?;
            loader.link_object(file, &mut object, &tilesets)?;
            Ok(object)
        };
        let template = self.open((file, &name), |it| &mut it.templates, build)?;
        let text = template.name().len() + template.class().len();
        self.budget.spend_properties(template.properties.0.len() + text / 64)?;
        object.inherit(&template);
        Ok(())
    }
}

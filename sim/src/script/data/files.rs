//! Which data files a script asks for, and the constant that each call stands for.

use std::collections::BTreeMap;

use rhai::{Array, Dynamic, ImmutableString, Map, Position};

use super::parts::{Fault, Memory};
use super::{csv, json, toml};
use crate::model::{ScriptError, Signature};
use crate::script::mentions::{Call, Mentions, Parsed, functions};
use crate::script::modules::resolve_path;
use crate::script::weight::Constant;

pub(in crate::script) const NAME: &str = "load_data";

pub(in crate::script) const SIGNATURES: &[Signature] = &[
    Signature {
        name: NAME,
        params: &[("file", "&str")],
        description: "What a CSV, JSON or TOML file holds. A CSV gives an array of maps, keyed by its \
            header. The file is named in quotes, and is recorded and reloaded with the script. Keep \
            it in a `const`, which copies nothing.",
        price: 0,
        since: 2,
    },
    Signature {
        name: NAME,
        params: &[("file", "&str"), ("column", "&str")],
        description: "The same rows in a map, each under the text of what it has in that column.",
        price: 0,
        since: 2,
    },
];

/// What each call in one file stands for, by its arguments.
pub(in crate::script) type Loaded = BTreeMap<Vec<ImmutableString>, Constant>;

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Json,
    Toml,
}

/// One call of `load_data`.
pub(in crate::script) struct Request {
    /// The data file's name in the script.
    pub(in crate::script) file: String,
    pub(in crate::script) arguments: Vec<ImmutableString>,
    format: Format,
    caller: (String, Position),
}

impl Request {
    fn of(caller: &str, call: Call) -> Result<Self, ScriptError> {
        let texts = call.arguments.iter().map(|it| it.text.clone()).collect::<Option<Vec<_>>>();
        let Some(arguments) = texts.filter(|it| (1..=2).contains(&it.len())) else {
            let why = "load_data takes a file's name in quotes, and after it a column's if any";
            return Err(ScriptError::new(caller, call.at, why));
        };
        let caller = (caller.to_owned(), call.at);
        let mut request = Self { file: String::new(), arguments, format: Format::Csv, caller };
        request.file = resolve_path(&request.caller.0, &request.arguments[0])
            .map_err(|why| request.failed(&why))?;
        let ending = request.file.rsplit_once('.').map(|it| it.1.to_ascii_lowercase());
        request.format = match ending.as_deref() {
            Some("csv" | "tsv") => Format::Csv,
            Some("json") => Format::Json,
            Some("toml") => Format::Toml,
            _ => return Err(request.failed("save it as a .csv, .tsv, .json or .toml file")),
        };
        Ok(request)
    }

    /// An error at the call.
    pub(in crate::script) fn failed(&self, why: &str) -> ScriptError {
        let why = format!("cannot load {:?}: {why}", self.arguments[0].as_str());
        ScriptError::new(&self.caller.0, self.caller.1, why)
    }
}

/// Those of each file. A script that has a function of this name means that one.
pub(in crate::script) fn requests(files: &[Parsed]) -> Result<Vec<Vec<Request>>, ScriptError> {
    let is_ours = !files.iter().flat_map(functions).any(|it| it.name == NAME);
    let of_file = |file: &Parsed| {
        let calls = is_ours.then(|| Mentions::calls_of(&file.as_written, NAME));
        let calls = calls.into_iter().flatten().filter(|it| !it.is_method);
        calls.map(|call| Request::of(&file.name, call)).collect()
    };
    files.iter().map(of_file).collect()
}

/// Reads each file once for each way in which it is asked for.
#[derive(Default)]
pub(in crate::script) struct Loader {
    memory: Memory,
    done: BTreeMap<(String, Option<ImmutableString>), Constant>,
}

impl Loader {
    pub(in crate::script) fn load(
        &mut self,
        request: &Request,
        text: &str,
    ) -> Result<Constant, ScriptError> {
        let key = (request.file.clone(), request.arguments.get(1).cloned());
        if let Some(constant) = self.done.get(&key) {
            return Ok(constant.clone());
        }
        let constant = parse(request.format, text, key.1.as_deref(), &mut self.memory)
            .and_then(|value| Constant::new(value).map_err(Fault::whole))
            .map_err(|Fault { line, column, why }| ScriptError {
                line: line as u32,
                column: column as u32,
                ..ScriptError::new(&request.file, Position::NONE, why)
            })?;
        Ok(self.done.entry(key).or_insert(constant).clone())
    }
}

fn parse(
    format: Format,
    text: &str,
    column: Option<&str>,
    memory: &mut Memory,
) -> Result<Dynamic, Fault> {
    if text.contains('\0') {
        return Err(Fault::whole("it is not UTF-8 text; save it as UTF-8"));
    } else if text.trim_ascii().is_empty() {
        return Err(Fault::whole("it is empty"));
    }
    let (value, places) = match format {
        Format::Csv => csv::parse(text, memory).map(|(rows, places)| (rows.into(), places))?,
        Format::Json => (json::parse(text, memory)?, Vec::new()),
        Format::Toml => (toml::parse(text, memory)?, Vec::new()),
    };
    let Some(column) = column else {
        let is_sized = value.is_array() || value.is_map();
        return is_sized.then_some(value).ok_or_else(|| Fault::whole("it holds no array or map"));
    };
    let rows = value.try_cast::<Array>();
    let rows =
        rows.ok_or_else(|| Fault::whole("only an array of rows can be keyed by a column"))?;
    let mut keyed = Map::new();
    for (index, row) in rows.into_iter().enumerate() {
        let added = key_of(&row, column).and_then(|key| memory.insert(&mut keyed, &key, row));
        added.map_err(|why| match places.get(index) {
            Some(place) => place.fault(why),
            None => Fault::whole(format!("row {}: {why}", index + 1)),
        })?;
    }
    Ok(keyed.into())
}

fn key_of(row: &Dynamic, column: &str) -> Result<String, String> {
    let row = row.read_lock::<Map>().ok_or("it is not a map")?;
    match row.get(column) {
        Some(key) if key.is_string() || key.is_int() => Ok(key.to_string()),
        Some(_) => Err(format!("it needs a text or a number under {column:?}, as its key")),
        None => Err(format!("it has no column {column:?}, only {:?}", Vec::from_iter(row.keys()))),
    }
}

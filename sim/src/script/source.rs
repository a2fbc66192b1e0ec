//! Reading and parsing a script's files.

use std::collections::BTreeMap;

use rhai::{AST, ASTNode, Expr, Position, Stmt};

use super::data::{self, Loaded, Loader, Request};
use super::mentions::Parsed;
use super::metering::Rewriter;
use super::modules::resolve;
use super::{parsing, sandbox, syntax, v1};
use crate::model::limits::{SCRIPT_BYTES, SCRIPT_FILES};
use crate::model::{Ruleset, Script, ScriptError};

impl Script {
    /// A script of one file, named `main.rhai`.
    pub fn new(source: &str) -> Result<Self, ScriptError> {
        Self::read("main.rhai", |name| match name {
            "main.rhai" => Ok(source.to_owned()),
            _ => Err(format!("there is no {name}")),
        })
    }

    /// Reads the file `main`, each that it imports, and each that one of them gives to `load_data`.
    /// `read` is given names that are relative to the main file's folder and lie inside it, with `/`
    /// between their parts. Its error says why a file cannot be had. A byte-order mark and Windows
    /// line ends make no difference.
    pub fn read(
        main: &str,
        mut read: impl FnMut(&str) -> Result<String, String>,
    ) -> Result<Self, ScriptError> {
        let mut files = BTreeMap::new();
        let mut read =
            |name: &str| Ok(read(name)?.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        let parsed = parse_all(main, true, &mut |name| {
            read(name).inspect(|text: &String| _ = files.insert(name.to_owned(), text.clone()))
        })?;
        for request in data_requests(&files, &parsed)?.iter().flatten() {
            if !files.contains_key(&request.file) {
                let text = read(&request.file).map_err(|why| request.failed(&why))?;
                files.insert(request.file.clone(), text);
                check_size(&files).map_err(|why| request.failed(&why))?;
            }
        }
        Ok(Self::from_files(main.to_owned(), files))
    }

    /// A hash of all its files.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(&postcard::to_stdvec(self).expect("texts serialise"))
    }

    /// Its files, each after those that it imports. The main one is last. They are not yet metered.
    pub(super) fn parse(&self, in_pieces: bool) -> Result<Vec<Parsed>, ScriptError> {
        let mut read = |name: &str| Ok(self.file(name).ok_or(NOT_RECORDED)?.to_owned());
        parse_all(self.main(), in_pieces, &mut read)
    }

    /// The same, ready to run.
    pub(super) fn metered(&self, rules: &Ruleset) -> Result<Vec<Parsed>, ScriptError> {
        let mut files = self.parse(rules.meters_by_use)?;
        let mut rewriter =
            rules.meters_by_use.then(|| Rewriter::new(files.iter().map(|it| &it.as_written)));
        let has_data = rules.includes(data::SIGNATURES[0].since);
        let mut data = if has_data { self.data(&files)? } else { Vec::new() }.into_iter();
        let meter = |Parsed { name, ast, as_written }: &mut Parsed| {
            if let Some(rewriter) = &mut rewriter {
                *ast = rewriter.file(as_written, data.next().unwrap_or_default());
            } else if let Some(text) =
                v1::joined(self.file(name).unwrap_or_default(), as_written)
                    .map_err(|at| ScriptError::new(name, at, "write no space beside ::"))?
            {
                *ast = parse_file(name, &text, false)?;
            }
            Ok(())
        };
        syntax::with_deep_stack(|| files.iter_mut().try_for_each(meter)).map(|()| files)
    }

    /// What each file loads.
    fn data(&self, files: &[Parsed]) -> Result<Vec<Loaded>, ScriptError> {
        let mut loader = Loader::default();
        let mut load = |request: Request| {
            check_size(self.files()).map_err(|why| request.failed(&why))?;
            let text = self.file(&request.file).ok_or_else(|| request.failed(NOT_RECORDED))?;
            loader.load(&request, text).map(|constant| (request.arguments, constant))
        };
        let requests = data_requests(self.files(), files)?.into_iter();
        syntax::with_deep_stack(|| {
            requests.map(|it| it.into_iter().map(&mut load).collect()).collect()
        })
    }
}

const NOT_RECORDED: &str = "it was not recorded";

/// Most scripts have none, and need not be gone through for them.
fn data_requests(
    texts: &BTreeMap<String, String>,
    files: &[Parsed],
) -> Result<Vec<Vec<Request>>, ScriptError> {
    match texts.values().any(|text| text.contains(data::NAME)) {
        true => syntax::with_deep_stack(|| data::requests(files)),
        false => Ok(Vec::new()),
    }
}

fn too_large() -> String {
    format!("a script has at most {SCRIPT_FILES} files and {} MiB", SCRIPT_BYTES >> 20)
}

fn check_size(files: &BTreeMap<String, String>) -> Result<(), String> {
    let bytes: usize = files.values().map(String::len).sum();
    (bytes <= SCRIPT_BYTES && files.len() <= SCRIPT_FILES).then_some(()).ok_or_else(too_large)
}

fn parse_file(name: &str, text: &str, in_pieces: bool) -> Result<AST, ScriptError> {
    let parsed = sandbox::with_parser(in_pieces, |parser| {
        let pieces = in_pieces.then(|| parsing::in_pieces(parser, text)).flatten();
        pieces.map_or_else(|| parser.compile(text), Ok)
    });
    let mut ast = parsed.map_err(|error| ScriptError::from_parsing(name, text, &error))?;
    // Before it is cloned, or its functions would not know their file.
    ast.set_source(name);
    Ok(ast)
}

type Reader<'a> = dyn FnMut(&str) -> Result<String, String> + 'a;

fn parse_all(
    main: &str,
    in_pieces: bool,
    read: &mut Reader<'_>,
) -> Result<Vec<Parsed>, ScriptError> {
    let text = read(main).map_err(|why| ScriptError::new(main, Position::NONE, why))?;
    let mut walk = Walk { in_pieces, read, open: Vec::new(), done: Vec::new(), bytes: 0 };
    syntax::with_deep_stack(|| walk.visit(main, &text))?;
    Ok(walk.done)
}

struct Walk<'a, 'r> {
    in_pieces: bool,
    read: &'a mut Reader<'r>,
    /// The files whose imports are being followed.
    open: Vec<String>,
    done: Vec<Parsed>,
    bytes: usize,
}

impl Walk<'_, '_> {
    fn visit(&mut self, name: &str, text: &str) -> Result<(), ScriptError> {
        self.bytes += text.len();
        if self.bytes > SCRIPT_BYTES || self.open.len() + self.done.len() >= SCRIPT_FILES {
            return Err(ScriptError::new(name, Position::NONE, too_large()));
        }
        let ast = parse_file(name, text, self.in_pieces)?;
        self.open.push(name.to_owned());
        for (at, path) in imports(&ast) {
            let error = |why: String| ScriptError::new(name, at, why);
            let path = path.ok_or_else(|| error("import takes a file's name in quotes".into()))?;
            let error = |why: String| error(format!("cannot import {path:?}: {why}"));
            let file = resolve(name, &path).map_err(error)?;
            if self.open.contains(&file) {
                return Err(error("the files would import each other".into()));
            }
            if !self.done.iter().any(|done| done.name == file) {
                let text = (self.read)(&file).map_err(error)?;
                self.visit(&file, &text)?;
            }
        }
        self.open.pop();
        self.done.push(Parsed { name: name.to_owned(), as_written: ast.clone(), ast });
        Ok(())
    }
}

/// Each `import`, in the order written, with its path if that is a plain string.
fn imports(ast: &AST) -> Vec<(Position, Option<String>)> {
    let mut found = Vec::new();
    ast.walk(&mut |path| {
        if let Some(ASTNode::Stmt(Stmt::Import(import, _))) = path.last() {
            found.push(match &import.0 {
                Expr::StringConstant(path, at) => (*at, Some(path.to_string())),
                other => (other.start_position(), None),
            });
        }
        true
    });
    // rhai walks functions in the order of their hashes.
    found.sort();
    found
}

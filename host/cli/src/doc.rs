//! `mordant doc`, which also writes the manual's list of functions and the definitions for editors.

use anyhow::{Result, bail};
use argh::FromArgs;
use mordant_sim::{ELEMENTS, FORMS, Section, Signature, name_meant, printable, reference};

use crate::output;

/// Say what a script's hook or function does, or list them all.
#[derive(FromArgs)]
#[argh(subcommand, name = "doc", help_triggers("-h", "--help"))]
pub(crate) struct Args {
    /// the hook or function
    #[argh(positional, arg_name = "NAME")]
    name: Option<String>,
    /// print them all as the manual's page
    #[argh(switch)]
    markdown: bool,
    /// print them all as a .d.rhai file, for editors
    #[argh(switch)]
    definitions: bool,
}

const COLUMNS: usize = 96;

const SCREEN: &str = "Elements, cues, menus and rows";

pub(crate) fn run(args: &Args) -> Result<()> {
    let text = match (&args.name, args.markdown, args.definitions) {
        (None, false, false) => names(),
        (Some(name), false, false) => entry(name)?,
        (None, true, false) => markdown(),
        (None, false, true) => definitions(),
        _ => bail!("give only one of a name, --markdown and --definitions"),
    };
    output::print(text.trim_end())
}

fn wrapped(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(COLUMNS).initial_indent(indent).subsequent_indent(indent);
    textwrap::fill(text, options)
}

fn names() -> String {
    let list = |Section { title, entries, .. }| {
        let mut names = Vec::new();
        for name in entries.iter().map(|it| it.name) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        format!("{title}\n{}\n\n", wrapped(&names.join(", "), "  "))
    };
    let lists: String = reference().into_iter().map(list).collect();
    let forms = Vec::from_iter(ELEMENTS.iter().chain(&FORMS).map(|it| it.name)).join(", ");
    lists
        + &*format!("{SCREEN}\n{}\n\n", wrapped(&forms, "  "))
        + "`mordant doc NAME` says what one does. rhai's own are at https://rhai.rs/book/"
}

fn entry(name: &str) -> Result<String> {
    let name = name.split('(').next().unwrap_or(name).trim();
    let mut text = String::new();
    for Section { title, has_hooks, entries } in reference() {
        for it in entries.into_iter().filter(|it| it.name == name) {
            let (keyword, description) = (if has_hooks { "fn " } else { "" }, it.description);
            text += &format!("{keyword}{}    [{title}]\n", it.with_types());
            text += &format!("{}\n\n", wrapped(description, "    "));
        }
    }
    for form in ELEMENTS.iter().chain(&FORMS).filter(|it| it.name == name) {
        text += &format!("{name} #{{ {} }}    [{SCREEN}]\n", form.fields());
        text += &format!("{}\n\n", wrapped(form.description, "    "));
    }
    if !text.is_empty() {
        return Ok(text);
    } else if mordant_sim::callables().iter().any(|it| it.0 == name) {
        return Ok(format!("{name} is one of rhai's own: see https://rhai.rs/book/"));
    }
    let help = name_meant(name).map(|meant| format!("did you mean {meant}?"));
    let help = help.as_deref().unwrap_or("`mordant doc` lists them");
    bail!("there is no hook or function {}: {help}", printable(name))
}

fn markdown() -> String {
    let mut page = String::from(
        "# Hooks and functions\n\n\
         [Scripting](scripting.md) has the rules that they share, and `mordant doc NAME` prints one entry.\n\
         A price is in [operations](scripting.md#operations-and-limits). A function whose work grows pays for that too.\n\n\
         This page is made from the engine's own lists, by `mordant doc --markdown > docs/functions.md`.\n",
    );
    for Section { title, has_hooks, entries } in reference() {
        let has_prices = !has_hooks && entries.iter().any(|it| it.price > 0);
        let (head, rule) = if has_prices { (" Price |", " --- |") } else { ("", "") };
        let (first, second) =
            if has_hooks { ("Hook", "When") } else { ("Function", "What it does") };
        page += &format!("\n## {title}\n\n| {first} | {second} |{head}\n| --- | --- |{rule}\n");
        for it in entries {
            let price = if has_prices { format!(" {} |", it.price) } else { String::new() };
            page += &format!("| `{it}` | {} |{price}\n", it.description.replace('|', "\\|"));
        }
    }
    page += &format!(
        "\n## {SCREEN}\n\nEach is a map, and a field with `?` may be left out. The first {} are the \
         `type`s of [element](screen.md).\n\n| | Fields | What it is |\n| --- | --- | --- |\n",
        ELEMENTS.len()
    );
    for form in ELEMENTS.iter().chain(&FORMS) {
        page += &format!("| `{}` | `{}` | {} |\n", form.name, form.fields(), form.description);
    }
    page
}

/// What rhai's language server reads: `module static` makes each name known in every script.
pub(crate) fn definitions() -> String {
    let mut file = String::from(
        "/// Mordant's functions, for editors. `mordant doc --definitions` writes this file anew.\n\
         module static;\n",
    );
    for name in ["NORTH", "EAST", "SOUTH", "WEST"] {
        file += &format!("\n/// A direction.\nconst {name}: int;\n");
    }
    for Section { title, has_hooks, entries } in reference() {
        let title = if has_hooks { "A hook, for the main file to define" } else { title };
        for it in entries {
            let comment = wrapped(it.description, "/// ");
            file += &format!("\n{comment}\n///\n/// {title}.\n{};\n", declaration(it));
        }
    }
    file
}

fn declaration(signature: &Signature) -> String {
    let parameter = |(name, kind)| {
        let kind = match kind {
            "number" => "int",
            "boolean" => "bool",
            "character" => "char",
            "text" => "String",
            "array" => "[?]",
            _ => "?",
        };
        format!("{name}: {kind}")
    };
    let parameters: Vec<_> = signature.parameters().map(parameter).collect();
    format!("fn {}({}) -> ?", signature.name, parameters.join(", "))
}

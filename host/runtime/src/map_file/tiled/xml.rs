//! An XML file as a tree of bounded depth and size.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::map_file::problem::Problem;

/// Real maps nest about ten deep.
const DEPTH: usize = 100;
const ELEMENTS: usize = 1 << 22;

pub(super) struct Element<'a> {
    tag: BytesStart<'a>,
    /// The file up to here, to count lines in.
    before: &'a [u8],
    pub(super) text: Cow<'a, str>,
    pub(super) children: Vec<Self>,
}

fn problem_after(before: &[u8], why: impl Display) -> Problem {
    Problem::at(1 + before.iter().filter(|byte| **byte == b'\n').count(), why)
}

fn resolve(reference: &BytesRef<'_>) -> Option<String> {
    match reference.resolve_char_ref().ok()? {
        Some(character) => Some(character.into()),
        None => resolve_predefined_entity(&reference.decode().ok()?).map(str::to_owned),
    }
}

impl<'a> Element<'a> {
    /// The first element of a file.
    pub(super) fn root(file: &'a str) -> Result<Self, Problem> {
        let up_to = |end: u64| &file.as_bytes()[..file.len().min(end as usize)];
        let broken = |before, why: &dyn Display| {
            problem_after(before, format_args!("its XML cannot be read: {why}"))
        };
        let mut reader = Reader::from_str(file);
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut count) = (Vec::<Self>::new(), 0);
        loop {
            let before = up_to(reader.buffer_position());
            let event = reader.read_event();
            let text = match event.map_err(|why| broken(up_to(reader.error_position()), &why))? {
                Event::Start(tag) => {
                    count += 1;
                    if open.len() >= DEPTH {
                        return Err(broken(
                            before,
                            &format_args!("it nests more than {DEPTH} deep"),
                        ));
                    } else if count > ELEMENTS {
                        let why =
                            format!("it has over {ELEMENTS} elements: save its layers as CSV");
                        return Err(broken(before, &why));
                    }
                    open.push(Self { tag, before, text: "".into(), children: Vec::new() });
                    continue;
                }
                Event::End(_) => {
                    let closed = open.pop().ok_or_else(|| broken(before, &"nothing is open"))?;
                    let Some(parent) = open.last_mut() else { return Ok(closed) };
                    parent.children.push(closed);
                    continue;
                }
                Event::Text(text) => text.xml10_content(),
                Event::CData(text) => text.xml10_content(),
                Event::GeneralRef(name) => match resolve(&name) {
                    Some(text) => Ok(text.into()),
                    None => name.decode().map(|name| format!("&{name};").into()),
                },
                Event::Eof => return Err(broken(before, &"it ends too soon")),
                _ => continue,
            };
            let text = text.map_err(|why| broken(before, &why))?;
            match open.last_mut() {
                Some(element) if element.text.is_empty() => element.text = text,
                Some(element) if element.children.is_empty() => {
                    element.text.to_mut().push_str(&text)
                }
                _ => {}
            }
        }
    }

    pub(super) fn name(&self) -> &str {
        str::from_utf8(self.tag.local_name().into_inner()).unwrap_or_default()
    }

    pub(super) fn problem(&self, why: impl Display) -> Problem {
        problem_after(self.before, why)
    }

    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name() == name)
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.all(name).last()
    }

    pub(super) fn attribute(&self, name: &str) -> Result<Option<String>, Problem> {
        let broken = |why: &dyn Display| self.problem(format_args!("in <{}>: {why}", self.name()));
        let found = self.tag.try_get_attribute(name).map_err(|why| broken(&why))?;
        let value = found.map(|it| it.normalized_value(XmlVersion::Implicit1_0)).transpose();
        Ok(value.map_err(|why| broken(&why))?.map(Cow::into_owned))
    }

    pub(super) fn string(&self, name: &str) -> Result<String, Problem> {
        Ok(self.attribute(name)?.unwrap_or_default())
    }

    pub(super) fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, Problem> {
        let parse = |text: String| {
            text.trim().parse().map_err(|_| {
                self.problem(format_args!("the {name} of <{}> cannot be {text:?}", self.name()))
            })
        };
        self.attribute(name)?.filter(|text| !text.is_empty()).map(parse).transpose()
    }

    pub(super) fn number_or_0<T: FromStr + Default>(&self, name: &str) -> Result<T, Problem> {
        Ok(self.number(name)?.unwrap_or_default())
    }
}

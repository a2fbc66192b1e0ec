//! A table, as a spreadsheet saves it. What could be read in two ways is refused.

use std::collections::{BTreeMap, BTreeSet};

use csv_core::{ReadFieldResult, ReaderBuilder};
use rhai::{Array, Dynamic, Map};

use super::cell::{Cell, trim};
use super::parts::{Fault, Memory};

/// The first wins a tie.
const DELIMITERS: [u8; 4] = *b",;\t|";
/// The rows by which the delimiter is chosen.
const SAMPLE_ROWS: usize = 200;
/// After a column's name, it keeps its cells as they are written.
const AS_TEXT: &str = "(text)";

/// Where a row starts in the file, and its number in a spreadsheet. A cell can have many lines.
#[derive(Clone, Copy)]
pub(super) struct Place {
    line: usize,
    row: usize,
}

impl Place {
    pub(super) fn fault(self, why: impl std::fmt::Display) -> Fault {
        Fault { line: self.line, column: 1, why: format!("row {}: {why}", self.row) }
    }
}

struct Row {
    place: Place,
    /// All its cells, and where each ends.
    text: String,
    ends: Vec<u32>,
}

impl Row {
    fn cell(&self, index: usize) -> &str {
        let Some(end) = self.ends.get(index) else { return "" };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let written = &self.text[start as usize..*end as usize];
        // By hand, people put a space between a comma and a quote.
        let quoted = || trim(written).strip_prefix('"')?.strip_suffix('"');
        trim(written.starts_with(' ').then(quoted).flatten().unwrap_or(written))
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|index| self.cell(index))
    }

    fn filled(&self) -> usize {
        self.cells().filter(|it| !it.is_empty()).count()
    }
}

/// The rows that are not empty. The text must end with a line's end.
fn rows(text: &str, delimiter: u8, first: usize) -> impl Iterator<Item = Result<Row, Fault>> {
    let mut reader = ReaderBuilder::new().delimiter(delimiter).build();
    let (mut rest, mut next) = (text.as_bytes(), Place { line: first, row: first });
    let mut buffer = [0; 1024];
    let all = std::iter::from_fn(move || {
        let empty = rest.iter().position(|it| *it != b'\n')?;
        let place = Place { line: next.line + empty, row: next.row + empty };
        let (start, mut bytes, mut ends) = (rest, Vec::new(), Vec::new());
        loop {
            if rest.is_empty() {
                return Some(Err(place.fault("a quote is never closed")));
            }
            let (result, read, written) = reader.read_field(rest, &mut buffer);
            rest = &rest[read..];
            bytes.extend_from_slice(&buffer[..written]);
            if let ReadFieldResult::Field { record_end } = result {
                ends.push(bytes.len() as u32);
                if record_end {
                    break;
                }
            }
        }
        let lines = start[..start.len() - rest.len()].iter().filter(|it| **it == b'\n').count();
        next = Place { line: next.line + lines, row: place.row + 1 };
        let text = String::from_utf8(bytes).expect("only ASCII signs were taken out");
        Some(Ok(Row { place, text, ends }))
    });
    all.filter(|row| !row.as_ref().is_ok_and(|row| row.filled() == 0))
}

/// The one that cuts the most rows into the same number of cells.
fn delimiter_of(text: &str) -> u8 {
    let score = |delimiter: u8| {
        let sample = rows(text, delimiter, 1).take(SAMPLE_ROWS).flatten();
        let widths: Vec<_> = sample.map(|row| row.ends.len()).collect();
        let mut counts = BTreeMap::<_, usize>::new();
        widths.iter().filter(|it| **it > 1).for_each(|it| *counts.entry(*it).or_default() += 1);
        let best = counts.into_iter().map(|(width, count)| (count, width)).max();
        // Else it is only a sign in some cell of a single column.
        best.filter(|(count, width)| 2 * count >= widths.len() || widths.last() == Some(width))
    };
    DELIMITERS.into_iter().rev().max_by_key(|it| score(*it)).unwrap_or(b',')
}

struct Column<'a> {
    index: usize,
    name: &'a str,
    /// Whether all its cells are kept as they are written.
    is_text: bool,
    /// Whether it is mostly numbers, so that a cell which only looks like one is a mistake.
    is_numbers: bool,
}

fn columns<'a>(header: &'a Row, body: &[Row]) -> Result<Vec<Column<'a>>, Fault> {
    let (mut columns, mut names) = (Vec::new(), BTreeSet::new());
    for (index, written) in header.cells().enumerate().filter(|(_, it)| !it.is_empty()) {
        let name = trim(written.strip_suffix(AS_TEXT).unwrap_or(written));
        if matches!(Cell::of(written), Cell::Number(_) | Cell::Unfit(_)) {
            let why = format!("a header should name the columns, and this has the number {name}");
            return Err(header.place.fault(why));
        } else if !names.insert(name) {
            return Err(header.place.fault(format!("two columns are named {name:?}")));
        }
        let (mut is_text, mut lead) = (name != written, 0);
        for row in body {
            match Cell::of(row.cell(index)) {
                Cell::Code => is_text = true,
                Cell::Number(_) | Cell::Unfit(_) => lead += 1,
                Cell::Text => lead -= 1,
                _ => {}
            }
        }
        columns.push(Column { index, name, is_text, is_numbers: lead >= 0 });
    }
    Ok(columns)
}

/// Whether a row's cells are under the header's names.
fn check_shape(header: &Row, named: usize, row: &Row) -> Result<(), String> {
    let (count, top) = (row.ends.len(), header.place.row);
    let is_stray = |index: &usize| header.cell(*index).is_empty() && !row.cell(*index).is_empty();
    if let Some(index) = (0..count).find(is_stray) {
        Err(format!(
            "{:?} is in column {}, which has no name in the header, row {top}",
            row.cell(index),
            index + 1
        ))
    } else if count < named {
        Err(format!("it ends after column {count}, and the header, row {top}, has {named}"))
    } else if named > 1 && row.cells().eq(header.cells()) {
        Err("it is the header again: keep one table in a file".into())
    } else {
        Ok(())
    }
}

fn value(text: &str, column: &Column<'_>, memory: &mut Memory) -> Result<Dynamic, String> {
    let name = column.name;
    match Cell::of(text) {
        Cell::Empty => Ok(Dynamic::UNIT),
        _ if column.is_text => memory.text(text),
        Cell::Truth(truth) => Ok(truth.into()),
        Cell::Number(number) => Ok(number.into()),
        Cell::Broken => Err(format!("{text} is a formula that failed")),
        Cell::Unfit(why) if column.is_numbers => Err(format!(
            "{why}; or name the column \"{name} {AS_TEXT}\", to get its cells as texts"
        )),
        _ => memory.text(text),
    }
    .map_err(|why| format!("under {name:?}, {why}"))
}

/// A map for each row under the header, and where each is.
pub(super) fn parse(text: &str, memory: &mut Memory) -> Result<(Array, Vec<Place>), Fault> {
    let text = text.replace('\r', "\n") + "\n";
    // Excel's own way to name the delimiter.
    let all = match text.as_bytes() {
        [b's', b'e', b'p', b'=', named, b'\n', ..] => rows(&text[6..], *named, 2),
        _ => rows(&text, delimiter_of(&text), 1),
    };
    let all: Vec<_> = all.collect::<Result<_, _>>()?;
    // A title fills at most half of the table's width.
    let width = all.iter().map(Row::filled).max().unwrap_or(0);
    let titles = all.iter().take_while(|row| 2 * row.filled() <= width).count();
    let Some((header, body)) = all[titles..].split_first() else {
        return Err(Fault::whole("it is empty: a table needs a header, which names its columns"));
    };
    if titles > 0 && body.is_empty() {
        return Err(header.place.fault("it has more cells than the rows above it"));
    }
    let named =
        (0..header.ends.len()).rfind(|it| !header.cell(*it).is_empty()).map_or(0, |it| it + 1);
    for row in body {
        check_shape(header, named, row).map_err(|why| row.place.fault(why))?;
    }
    let (columns, mut table) = (columns(header, body)?, Array::new());
    for row in body {
        let mut add = || {
            let mut entries = Map::new();
            for column in &columns {
                let value = value(row.cell(column.index), column, memory)?;
                memory.insert(&mut entries, column.name, value)?;
            }
            memory.push(&mut table, entries.into())
        };
        add().map_err(|why| row.place.fault(why))?;
    }
    Ok((table, body.iter().map(|row| row.place).collect()))
}

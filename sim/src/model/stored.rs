//! A value as a world keeps it. A list or a map is a row of encoded entries: that takes a few times
//! what the limits count, and one entry can be read, changed and hashed alone.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;
use smol_str::SmolStr;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::limits::VALUE_DEPTH;
use super::value::{Build, ITEM_BYTES, LIST_TAG, MAP_TAG, Value, put, read};

/// It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stored {
    /// Never a list or a map.
    Plain(Value),
    Table(Arc<Table>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    /// A map's, in order.
    keys: Option<Vec<SmolStr>>,
    items: Vec<SmallVec<[u8; 16]>>,
    /// What the limits count for its entries.
    size: usize,
    /// The sum of their hashes.
    digest: u64,
    /// Made only for a program that borrows it as a [`Value`].
    unpacked: OnceLock<Value>,
}

/// Which entry of a list or a map.
#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Index(usize),
    Key(SmolStr),
}

impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Key(key) => write!(f, "{key:?}"),
        }
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        (self.digest, &self.keys, &self.items) == (other.digest, &other.keys, &other.items)
    }
}

fn unpack<T: Build>(mut bytes: &[u8]) -> T {
    read(&mut bytes, VALUE_DEPTH).expect("an entry was written here")
}

impl Table {
    /// Where an entry is, or would go.
    fn find(&self, entry: &Entry) -> Result<usize, usize> {
        match (entry, &self.keys) {
            (Entry::Key(key), Some(keys)) => keys.binary_search(key),
            (Entry::Index(index), None) if *index < self.items.len() => Ok(*index),
            _ => Err(self.items.len()),
        }
    }

    /// Counts the entry at `place`, which holds `value`, in or out of the size and the digest.
    fn count(&mut self, place: usize, value: &Value, is_in: bool) {
        let key = self.keys.as_ref().map(|keys| keys[place].as_bytes());
        let hash = xxh3_64_with_seed(&self.items[place], key.map_or(place as u64, xxh3_64));
        let size = key.map_or(0, <[u8]>::len) + value.size();
        (self.size, self.digest) = match is_in {
            true => (self.size + size, self.digest.wrapping_add(hash)),
            false => (self.size - size, self.digest.wrapping_sub(hash)),
        };
    }

    /// Puts a value at `place`, in place of one that is counted out, or after the last.
    fn write(&mut self, place: usize, value: &Value, scratch: &mut Vec<u8>) {
        scratch.clear();
        value.write(scratch);
        match self.items.get_mut(place) {
            Some(item) => *item = SmallVec::from_slice(scratch),
            None => self.items.push(SmallVec::from_slice(scratch)),
        }
        self.count(place, value, true);
    }

    fn of<'a>(
        keys: Option<Vec<SmolStr>>,
        values: impl ExactSizeIterator<Item = &'a Value>,
    ) -> Self {
        let mut table = Self { keys, items: Vec::with_capacity(values.len()), ..Self::default() };
        let mut scratch = Vec::new();
        values.enumerate().for_each(|(place, value)| table.write(place, value, &mut scratch));
        table
    }

    pub(crate) fn is_map(&self) -> bool {
        self.keys.is_some()
    }

    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn digest(&self) -> u64 {
        self.digest
    }

    pub(crate) fn entry<T: Build>(&self, entry: &Entry) -> Option<T> {
        self.find(entry).ok().map(|place| unpack(&self.items[place]))
    }

    /// Sets or removes an entry, and gives what was there. It must be of the table's sort, and a list
    /// grows and shrinks only at its end.
    pub(crate) fn put_entry(&mut self, entry: &Entry, new: Option<&Value>) -> Option<Value> {
        self.unpacked.take();
        let (found, old) = (self.find(entry), self.entry::<Value>(entry));
        let (Ok(place) | Err(place)) = found;
        old.iter().for_each(|old| self.count(place, old, false));
        match (found, new, entry, &mut self.keys) {
            (Ok(_), None, _, keys) => {
                self.items.remove(place);
                keys.iter_mut().for_each(|keys| _ = keys.remove(place));
                if self.items.len() < self.items.capacity() / 2 {
                    let room = self.items.len() * 3 / 2;
                    self.items.shrink_to(room);
                    keys.iter_mut().for_each(|keys| keys.shrink_to(room));
                }
            }
            (Err(_), Some(_), Entry::Key(key), Some(keys)) => {
                keys.insert(place, key.clone());
                self.items.insert(place, SmallVec::new());
            }
            _ => {}
        }
        new.into_iter().for_each(|new| self.write(place, new, &mut Vec::new()));
        old
    }
}

impl Stored {
    /// It must be within the limits.
    pub(crate) fn new(value: &Value) -> Self {
        Self::Table(Arc::new(match value {
            Value::List(items) => Table::of(None, items.iter()),
            Value::Map(entries) => {
                Table::of(Some(entries.keys().map(SmolStr::new).collect()), entries.values())
            }
            plain => return Self::Plain(plain.clone()),
        }))
    }

    /// See [`Value::size`].
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Plain(value) => value.size(),
            Self::Table(table) => ITEM_BYTES + table.size,
        }
    }

    pub(crate) fn as_int(&self) -> Option<i64> {
        if let Self::Plain(Value::Int(number)) = self { Some(*number) } else { None }
    }

    pub(crate) fn as_table(&self) -> Option<&Table> {
        if let Self::Table(table) = self { Some(table) } else { None }
    }

    /// A copy of it.
    pub(crate) fn build<T: Build>(&self) -> T {
        let table = match self {
            Self::Plain(value) => return T::plain(value),
            Self::Table(table) => table,
        };
        let items = table.items.iter().map(|item| unpack(item));
        match &table.keys {
            Some(keys) => T::map(keys.iter().map(SmolStr::as_str).zip(items).collect()),
            None => T::list(items.collect()),
        }
    }

    /// The copy that this makes of a table stays for as long as the table is unchanged.
    pub(crate) fn borrow_value(&self) -> &Value {
        match self {
            Self::Plain(value) => value,
            Self::Table(table) => table.unpacked.get_or_init(|| self.build()),
        }
    }
}

/// In every format it is the same as its [`Value`].
impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(table) = self.as_table().filter(|_| !serializer.is_human_readable()) else {
            return self.build::<Value>().serialize(serializer);
        };
        let mut bytes = Vec::new();
        put(&mut bytes, &(if table.is_map() { MAP_TAG } else { LIST_TAG }, table.len()));
        for (place, item) in table.items.iter().enumerate() {
            table.keys.iter().for_each(|keys| put(&mut bytes, &keys[place]));
            bytes.extend_from_slice(item);
        }
        serializer.serialize_bytes(&bytes)
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|value| Self::new(&value))
    }
}

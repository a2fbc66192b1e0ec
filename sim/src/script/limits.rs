//! The limits on a script's source and on its values.

/// How deep a script's functions may call each other. rhai's default differs between debug and
/// release builds, as does that for expressions.
pub(super) const CALL_LEVELS: usize = 48;
pub(super) const EXPRESSION_DEPTH: usize = 64;

/// The largest text, and the largest array and map that can be written out. Under rules 1 they held
/// for all that was nested in any value.
pub(super) const TEXT_BYTES: usize = 256 << 10;
pub(super) const ARRAY_ITEMS: usize = 1 << 18;
pub(super) const MAP_ENTRIES: usize = 1 << 16;

/// The largest map that can be written out under rules 2. rhai's parser compares each key with all
/// before it, so a larger table belongs in a data file.
pub(super) const WRITTEN_ENTRIES: usize = 1 << 13;

/// The memory of all that `load_data` gives: some 100,000 rows of ten columns.
pub(super) const DATA_BYTES: usize = 128 << 20;

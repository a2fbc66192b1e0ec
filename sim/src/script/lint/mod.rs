//! Mistakes that rhai would let pass until the line is run, or for good.

mod calls;
mod closures;
mod comparisons;
mod elements;
mod hooks;
mod imports;
mod results;
mod script;

//! Real sockets, on loopback.

mod conformance;
mod layers;
mod port;
mod proxies;
mod threads;

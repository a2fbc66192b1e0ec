//! Units that act by themselves: their orders, their fights and their way through a crowd.

mod crowd;
mod friends;
mod give;
mod run;
mod walker;

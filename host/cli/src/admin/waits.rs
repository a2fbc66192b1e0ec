//! Those who wait for the disk, or for the feed. The tick's thread never waits with them.

use std::collections::{HashMap, VecDeque};

use mordant_core::{Core, HostTick, Reply};
use smol::channel::Sender;

#[derive(Default)]
pub(crate) struct Waits {
    replies: HashMap<u64, Box<dyn FnOnce(Reply)>>,
    stored: VecDeque<(HostTick, Box<dyn FnOnce()>)>,
    /// Each is dropped once the feed's end is another than this.
    readers: Vec<Sender<()>>,
    feed_end: u64,
}

impl Waits {
    pub(crate) fn on_reply(&mut self, request: u64, then: impl FnOnce(Reply) + 'static) {
        self.replies.insert(request, Box::new(then));
    }

    /// Once all that has been done so far is stored.
    pub(crate) fn once_stored(&mut self, core: &mut Core, then: impl FnOnce() + 'static) {
        self.stored.push_back((core.barrier(), Box::new(then)));
    }

    /// Closes a channel once the feed has more.
    pub(crate) fn on_event(&mut self, reader: Sender<()>) {
        self.readers.retain(|it| !it.is_closed());
        self.readers.push(reader);
    }

    /// Call it whenever the host may have stored more.
    pub(crate) fn release(&mut self, core: &mut Core) {
        while let Some((request, reply)) = core.poll_reply() {
            self.replies.remove(&request).into_iter().zip([reply]).for_each(|(then, it)| then(it));
        }
        while let Some((_, then)) = self.stored.pop_front_if(|it| it.0 <= core.stored_tick()) {
            then();
        }
        if std::mem::replace(&mut self.feed_end, core.feed().end()) != self.feed_end {
            self.readers.clear();
        }
    }
}

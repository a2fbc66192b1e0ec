//! `GET /api/events`

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_lite::FutureExt;
use hyper::{StatusCode, Uri};
use mordant_core::{CursorError, FeedEvent};
use serde_json::json;
use smol::Timer;

use crate::admin::handle::Admin;
use crate::http::{Failure, Query, Reply};

/// The usual wait is within the timeouts of most proxies.
const USUAL_WAIT_S: u64 = 20;
pub(super) const LONGEST_WAIT_S: u64 = 60;

pub(super) async fn read(admin: &Admin, uri: &Uri) -> Reply {
    let query = Query::of(uri, &["after", "limit", "wait"])?;
    let (mut after, limit) = (query.number("after", 0..=u64::MAX)?, query.limit()?);
    let wait_s = query.number("wait", 0..=LONGEST_WAIT_S)?.unwrap_or(USUAL_WAIT_S);
    let deadline = Instant::now() + Duration::from_secs(wait_s);
    loop {
        let (reader, news) = smol::channel::bounded(1);
        let page = admin.ask(move |core, waits, reply| {
            let (feed, cursor) = (core.feed(), after.unwrap_or(core.feed().start()));
            let events = feed.read(cursor, limit).map_err(|why| gone(why, feed.start()));
            if events.as_ref().is_ok_and(Vec::is_empty) {
                waits.on_event(reader);
            }
            _ = reply.try_send((cursor, events));
        });
        let (cursor, events) = page.await.ok_or_else(Failure::exiting)?;
        let events = events?;
        if !events.is_empty() || Instant::now() >= deadline {
            let next = events.last().map_or(cursor, |it| it.id);
            return Ok(
                json!({"events": Vec::from_iter(events.iter().map(describe)), "next": next}),
            );
        }
        after = Some(cursor);
        async { _ = news.recv().await }.or(async { _ = Timer::at(deadline).await }).await;
    }
}

fn describe(event: &Arc<FeedEvent>) -> serde_json::Value {
    json!({"id": event.id, "name": event.name, "data": event.data(), "room": event.room, "time": event.utc_s})
}

fn gone(why: CursorError, start: u64) -> Failure {
    let (code, why) = match why {
        CursorError::TooOld => {
            ("cursor_too_old", "that cursor is too old: events that followed it have been dropped")
        }
        CursorError::Unknown => (
            "cursor_unknown",
            "this feed never had that cursor: a backup has been restored since, or it is another world's",
        ),
    };
    Failure::new(StatusCode::GONE, code, why).with("oldest", start)
}

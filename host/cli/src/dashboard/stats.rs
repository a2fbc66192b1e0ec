//! The figures of `/stats`.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use hdrhistogram::Histogram;
use mordant_core::{Counts, RoomStatus};
use mordant_runtime::Host;
use mordant_sim::{Presence, RoomKind, Stage};
use serde::Serialize;

use super::script::ScriptStatus;

const SAMPLE: Duration = Duration::from_secs(1);

/// Tick times are those of this many samples, and the chart has this many.
const WINDOW_SAMPLES: usize = 60;
const CHART_SAMPLES: usize = 300;

/// The rate that health is judged by is that of about so long.
const RATE_TIME: Duration = Duration::from_secs(5);

/// A tick that comes this much later than it should has followed a freeze.
const FREEZE: Duration = Duration::from_millis(500);

/// The players who are listed, and how many are looked at to find them among the bots.
const LISTED: usize = 50;
const SEARCHED: usize = 10_000;

/// `docs/dashboard.md` describes the keys.
#[derive(Clone, Default, Serialize)]
pub(super) struct Stats {
    pub(super) healthy: bool,
    pub(super) problems: Vec<String>,
    pub(super) tick: u64,
    hash: String,
    stage: Stage,
    width: u16,
    height: u16,
    pub(super) uptime_s: f64,
    pub(super) tick_avg_ms: f64,
    pub(super) tick_p50_ms: f64,
    pub(super) tick_p99_ms: f64,
    pub(super) tick_max_ms: f64,
    tick_last_ms: f64,
    pub(super) tick_budget_ms: f64,
    pub(super) tps: f64,
    /// For each second: the mean and the longest tick.
    history_ms: VecDeque<[f64; 2]>,
    /// When each of those ended.
    history_uptime_s: VecDeque<f64>,
    pub(super) freezes_s: VecDeque<[f64; 2]>,
    parts_ms: BTreeMap<&'static str, f64>,
    bots_ms: f64,
    broadcast_time_ms: f64,
    pub(super) real_clients: usize,
    pub(super) fake_clients: usize,
    pub(super) replicas: usize,
    total_players: usize,
    pub(super) visibility_tracked: u64,
    dirty_players: u64,
    bytes_out_per_sec: u64,
    bytes_out_avg: u64,
    pub(super) bytes_out_total: u64,
    packets_out_per_sec: u64,
    pub(super) dropped: BTreeMap<&'static str, u64>,
    pub(super) script_errors: u64,
    recent_errors: Vec<String>,
    pub(super) script: ScriptStatus,
    pub(super) work_waiting: usize,
    pub(super) work_late_ms: u64,
    pub(super) work_parked: usize,
    pub(super) chat_waiting: usize,
    pub(super) chat_late_ms: u64,
    pub(super) refused_commands: u64,
    players: Vec<Listed>,
    pub(super) rooms: usize,
    pub(super) rooms_awake: usize,
    /// The rooms of each kind, and the players who are connected to them.
    pub(super) rooms_by_kind: BTreeMap<&'static str, Tally>,
    busiest_rooms: Vec<ListedRoom>,
    pub(super) transfers: u64,
    pub(super) skipped_ticks: u64,
    pub(super) players_kept: usize,
    pub(super) file_bytes: Option<u64>,
    pub(super) file_lag_commits: Option<usize>,
    pub(super) file_commit_ms: Option<f64>,
    pub(super) file_snapshot_ms: Option<f64>,
    pub(super) file_snapshot_bytes: Option<usize>,
    #[serde(skip)]
    pub(super) totals: Totals,
    #[serde(skip)]
    pub(super) recent_tps: Option<f64>,
    #[serde(skip)]
    recent_places: Vec<String>,
}

impl Stats {
    /// Without what only the key shows. An error's message may quote a player, and a code lets anyone in.
    pub(super) fn for_anyone(mut self) -> Self {
        self.recent_errors = std::mem::take(&mut self.recent_places);
        self.script.errors.iter_mut().for_each(|it| it.text = it.place.clone());
        for refused in self.script.refused.iter_mut().filter(|it| it.may_quote_players) {
            refused.text = "the live world refused it".into();
        }
        let coded = self.busiest_rooms.iter_mut().filter(|it| it.kind == RoomKind::Coded);
        coded.for_each(|it| it.name = None);
        self
    }
}

#[derive(Clone, Serialize)]
struct Listed {
    id: u64,
    name: String,
    connected: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Tally {
    pub(super) rooms: usize,
    pub(super) players: usize,
}

#[derive(Clone, Serialize)]
struct ListedRoom {
    name: Option<String>,
    kind: RoomKind,
    stage: Stage,
    players: usize,
    skipped_ticks: u64,
}

/// Since the host started.
#[derive(Clone, Default)]
pub(super) struct Totals {
    pub(super) ticks: u64,
    pub(super) busy: Duration,
    pub(super) counts: Counts,
    pub(super) parts: BTreeMap<&'static str, Duration>,
    pub(super) bots: Duration,
}

/// Its times are since the dashboard opened.
#[derive(Default)]
pub(super) struct Meter {
    pub(super) bots_time: Duration,
    ticks: u64,
    busy: Duration,
    /// The tick times of each sample, in microseconds, and of the one that is being taken.
    window: VecDeque<Vec<u64>>,
    latest: Vec<u64>,
    history_ms: VecDeque<[f64; 2]>,
    /// When each sample ended, and the ticks by then.
    ends: VecDeque<(Duration, u64)>,
    freezes_s: VecDeque<[f64; 2]>,
    script: ScriptStatus,
    sampled: (Duration, Totals),
}

fn ms(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

fn seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}

fn push<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    list.drain(..list.len().saturating_sub(most - 1));
    list.push_back(item);
}

impl Meter {
    pub(super) fn add_tick(&mut self, time: Duration, host: &Host) {
        (self.ticks, self.busy) = (self.ticks + 1, self.busy + time);
        self.latest.push(time.as_micros() as u64);
        self.script.notice_reload(host.core());
    }

    /// The real time from one tick to the next.
    pub(super) fn add_gap(&mut self, last: Duration, now: Duration, host: &Host) {
        if now - last > FREEZE + SAMPLE / u32::from(host.world().settings().tick_rate) {
            push(&mut self.freezes_s, [last, now].map(seconds), 2 * CHART_SAMPLES);
        }
    }

    /// New figures: at once, and then each time that a sample is complete.
    pub(super) fn poll(&mut self, host: &Host, now: Duration) -> Option<Stats> {
        let elapsed = now - self.sampled.0;
        if elapsed < SAMPLE && (self.sampled.1.ticks > 0 || self.ticks == 0) {
            return None;
        }
        let (world, counts, lag) = (host.world(), host.counts(), host.storage_lag());
        let parts = host.parts().iter().copied().collect();
        let totals =
            Totals { ticks: self.ticks, busy: self.busy, counts, parts, bots: self.bots_time };
        let (_, before) = std::mem::replace(&mut self.sampled, (now, totals.clone()));
        let ticks = (totals.ticks - before.ticks).max(1);
        let per_tick = |time: Duration| ms(time / ticks as u32);
        let per_s = |count: u64, time: Duration| (count as f64 / time.as_secs_f64()) as u64;
        let parts = totals.parts.iter().map(|(part, time)| {
            (*part, per_tick(*time - before.parts.get(part).copied().unwrap_or_default()))
        });
        let parts_ms: BTreeMap<_, _> = parts.collect();

        let latest = std::mem::take(&mut self.latest);
        push(&mut self.window, latest.clone(), WINDOW_SAMPLES);
        let mut times = Histogram::<u64>::new(3).expect("three figures are allowed");
        self.window.iter().flatten().for_each(|us| _ = times.record(*us));
        let at = |quantile| times.value_at_quantile(quantile) as f64 / 1000.0;
        let longest = latest.iter().max().map_or(0.0, |us| *us as f64 / 1000.0);
        push(&mut self.history_ms, [per_tick(totals.busy - before.busy), longest], CHART_SAMPLES);
        push(&mut self.ends, (now, self.ticks), CHART_SAMPLES);
        let since = self.ends.iter().rfind(|it| now - it.0 >= RATE_TIME);
        let recent_tps = since.map(|it| (self.ticks - it.1) as f64 / (now - it.0).as_secs_f64());

        let mut rooms: Vec<_> = host.core().rooms().collect();
        let kinds = [RoomKind::Zone, RoomKind::Instance, RoomKind::Coded].map(|kind| {
            let own = rooms.iter().filter(|it| it.kind == kind);
            (
                kind.name(),
                Tally { rooms: own.clone().count(), players: own.map(|it| it.connected).sum() },
            )
        });
        rooms.sort_by_key(|it| std::cmp::Reverse(it.connected));
        let listed_room = |it: &RoomStatus<'_>| ListedRoom {
            name: Some(it.name.to_owned()),
            kind: it.kind,
            stage: it.world.stage(),
            players: it.connected,
            skipped_ticks: it.skipped_ticks,
        };
        let people = rooms
            .iter()
            .flat_map(|it| it.world.present_players())
            .take(SEARCHED)
            .filter(|player| !player.is_bot);
        let listed = |it: &mordant_sim::Player| Listed {
            id: it.id.0,
            name: it.label(),
            connected: it.presence == Presence::Connected,
        };
        let backlog = host.core().backlog();
        Some(Stats {
            healthy: true,
            problems: Vec::new(),
            tick: world.current_tick().0,
            hash: world.hash().to_string(),
            stage: world.stage(),
            width: world.map().bounds().width(),
            height: world.map().bounds().height(),
            uptime_s: seconds(now),
            tick_avg_ms: times.mean().round() / 1000.0,
            tick_p50_ms: at(0.5),
            tick_p99_ms: at(0.99),
            tick_max_ms: at(1.0),
            tick_last_ms: latest.last().map_or(0.0, |us| *us as f64 / 1000.0),
            tick_budget_ms: 1000.0 / f64::from(world.settings().tick_rate),
            tps: (10.0 * (totals.ticks - before.ticks) as f64 / elapsed.as_secs_f64()).round()
                / 10.0,
            history_ms: self.history_ms.clone(),
            history_uptime_s: self.ends.iter().map(|it| seconds(it.0)).collect(),
            freezes_s: self.freezes_s.clone(),
            broadcast_time_ms: ["views", "encoding", "sending"]
                .iter()
                .filter_map(|it| parts_ms.get(it))
                .sum(),
            parts_ms,
            bots_ms: per_tick(totals.bots - before.bots),
            real_clients: counts.clients,
            fake_clients: counts.bots,
            replicas: counts.replicas,
            total_players: counts.clients + counts.bots,
            visibility_tracked: counts.tracked,
            dirty_players: (counts.changes - before.counts.changes).div_ceil(ticks),
            bytes_out_per_sec: per_s(counts.bytes_out - before.counts.bytes_out, elapsed),
            bytes_out_avg: per_s(counts.bytes_out, now),
            bytes_out_total: counts.bytes_out,
            packets_out_per_sec: per_s(counts.writes - before.counts.writes, elapsed),
            dropped: host.core().partings().map(|(why, count)| (why.name(), count)).collect(),
            script_errors: counts.script_errors,
            recent_errors: host.core().script_errors().map(str::to_owned).collect(),
            recent_places: host.core().script_log().recent(false).map(str::to_owned).collect(),
            script: self.script.with_errors(host.core()),
            work_waiting: backlog.waiting,
            work_late_ms: backlog.late_ms,
            work_parked: backlog.parked,
            chat_waiting: counts.waiting_chat,
            chat_late_ms: counts.chat_late_ticks * 1000 / u64::from(world.settings().tick_rate),
            refused_commands: counts.refused_commands,
            players: people.take(LISTED).map(listed).collect(),
            rooms: counts.rooms,
            rooms_awake: counts.rooms_awake,
            rooms_by_kind: kinds.into(),
            busiest_rooms: rooms.iter().take(LISTED).map(listed_room).collect(),
            transfers: counts.transfers,
            skipped_ticks: counts.skipped_ticks,
            players_kept: counts.players_kept,
            file_bytes: None,
            file_lag_commits: lag.map(|(commits, _)| commits),
            file_commit_ms: lag.map(|(_, time)| ms(time)),
            file_snapshot_ms: host.last_snapshot().map(|it| ms(it.time)),
            file_snapshot_bytes: host.last_snapshot().map(|it| it.bytes),
            totals,
            recent_tps,
        })
    }
}

//! The same figures as Prometheus text. No label holds a player's text, so none needs escaping,
//! nor a room's name, so their number is fixed.

use super::stats::Stats;

/// Each sample has what follows the family's name, such as its labels.
fn family(
    name: &str,
    kind: &str,
    help: &str,
    samples: impl IntoIterator<Item = (String, f64)>,
) -> String {
    let lines =
        samples.into_iter().map(|(suffix, value)| format!("mordant_{name}{suffix} {value}\n"));
    format!(
        "# HELP mordant_{name} {help}\n# TYPE mordant_{name} {kind}\n{}",
        String::from_iter(lines)
    )
}

fn label(key: &str, value: &str) -> String {
    format!("{{{key}=\"{value}\"}}")
}

pub(super) fn text(stats: &Stats) -> String {
    let totals = &stats.totals;
    let gauges = [
        ("healthy", "Whether ticks are running.", Some(f64::from(u8::from(stats.healthy)))),
        (
            "problems",
            "The reasons that the dashboard's badge gives.",
            Some(stats.problems.len() as f64),
        ),
        ("tick", "The last tick of the world.", Some(stats.tick as f64)),
        ("tick_budget_seconds", "The time between two ticks.", Some(stats.tick_budget_ms / 1000.0)),
        ("tick_rate_hertz", "Ticks in the last second.", Some(stats.tps)),
        ("clients", "Connections, bots aside.", Some(stats.real_clients as f64)),
        ("bots", "The host's own bots.", Some(stats.fake_clients as f64)),
        ("replicas", "Connections in lockstep.", Some(stats.replicas as f64)),
        (
            "tracked_units",
            "The units in all views, added up.",
            Some(stats.visibility_tracked as f64),
        ),
        (
            "work_waiting",
            "Commands, hooks and timers that are due.",
            Some(stats.work_waiting as f64),
        ),
        (
            "work_late_seconds",
            "How long the oldest has waited.",
            Some(stats.work_late_ms as f64 / 1000.0),
        ),
        ("work_parked", "Failed hooks that wait for a reload.", Some(stats.work_parked as f64)),
        (
            "chat_waiting",
            "Lines of chat that have yet to reach all.",
            Some(stats.chat_waiting as f64),
        ),
        (
            "chat_late_seconds",
            "How long the oldest has waited.",
            Some(stats.chat_late_ms as f64 / 1000.0),
        ),
        ("rooms_awake", "Rooms that have work to do.", Some(stats.rooms_awake as f64)),
        ("players_kept", "Players who are in no room.", Some(stats.players_kept as f64)),
        ("file_bytes", "The size of the world file.", stats.file_bytes.map(|it| it as f64)),
        (
            "file_lag_commits",
            "Commits that wait for the disk.",
            stats.file_lag_commits.map(|it| it as f64),
        ),
        (
            "file_commit_seconds",
            "How long the last commit took.",
            stats.file_commit_ms.map(|it| it / 1000.0),
        ),
        (
            "file_snapshot_seconds",
            "How long the last snapshot took, beside the ticks.",
            stats.file_snapshot_ms.map(|it| it / 1000.0),
        ),
        (
            "file_snapshot_bytes",
            "What it added to the file.",
            stats.file_snapshot_bytes.map(|it| it as f64),
        ),
    ];
    let counters = [
        ("sent_bytes_total", "Bytes sent to clients.", stats.bytes_out_total as f64),
        ("writes_total", "Writes to clients.", totals.counts.writes as f64),
        ("unit_changes_total", "Units changed, tick by tick.", totals.counts.changes as f64),
        ("script_errors_total", "Hooks that failed.", stats.script_errors as f64),
        (
            "refused_commands_total",
            "Commands that never reached the world.",
            stats.refused_commands as f64,
        ),
        (
            "transfers_total",
            "Players who have entered a room from outside it.",
            stats.transfers as f64,
        ),
        (
            "skipped_ticks_total",
            "Ticks that rooms past their share have skipped.",
            stats.skipped_ticks as f64,
        ),
        ("bots_seconds_total", "Time spent by the host's own bots.", totals.bots.as_secs_f64()),
    ];
    let quantiles =
        [("0.5", stats.tick_p50_ms), ("0.99", stats.tick_p99_ms), ("1", stats.tick_max_ms)];
    let times = quantiles.map(|(quantile, ms)| (label("quantile", quantile), ms / 1000.0));
    let sums = [("_sum".into(), totals.busy.as_secs_f64()), ("_count".into(), totals.ticks as f64)];
    let parts = totals.parts.iter().map(|(part, time)| (label("part", part), time.as_secs_f64()));
    let dropped = stats.dropped.iter().map(|(why, count)| (label("reason", why), *count as f64));
    let kinds = || stats.rooms_by_kind.iter().map(|(kind, it)| (label("kind", kind), it));
    [
        family(
            "rooms",
            "gauge",
            "Rooms that are open.",
            kinds().map(|(kind, it)| (kind, it.rooms as f64)),
        ),
        family(
            "room_players",
            "gauge",
            "Players who are connected to them.",
            kinds().map(|(kind, it)| (kind, it.players as f64)),
        ),
        family(
            "tick_duration_seconds",
            "summary",
            "A tick's work. Quantiles are of the last minute.",
            times.into_iter().chain(sums),
        ),
        family("tick_part_seconds_total", "counter", "Time spent in each part of a tick.", parts),
        family("disconnects_total", "counter", "Connections that have ended.", dropped),
    ]
    .into_iter()
    .chain(
        gauges
            .map(|(name, help, it)| family(name, "gauge", help, it.map(|it| (String::new(), it)))),
    )
    .chain(counters.map(|(name, help, it)| family(name, "counter", help, [(String::new(), it)])))
    .collect()
}

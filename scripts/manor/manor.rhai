// A night at the manor, for four or more. One is secretly a wolf. The guests win by mopping up all the
// mud, or by voting the wolves out. The wolves win once they are as many as the guests.
//
// No client is sent what its player may not know: who is a wolf, and who is behind a wall.

const MUD = 4;
const BODY = 5;
const WOLVES = 1;

const HUNGER_MS = 10000;
const LURK_MS = 5000;
const VOTE_MS = 30000;

fn on_lobby() {
    allow_settings([]);
    set_lobby_options(#{ wolves: [1, 2] });
}

fn on_start() {
    set_teams_secret(true);
    let mud = 0;
    for x in 0..world_width() {
        for y in 0..world_height() {
            if tile_kind(x, y) == MUD { mud += 1; }
        }
    }
    count_mud(mud);
}

fn on_match_start() {
    let wolves = min(lobby_option("wolves"), max(1, (players().len() - 1) / 2));
    for (player, n) in shuffle(players()) {
        set_team(player, if n < wolves { WOLVES } else { 0 });
        set_player_data(player, "wolf", n < wolves);
        set_player_data(player, "out", false);
        show_status(player, if n < wolves { ["You are a wolf", ["/howl TEXT", "Tell the pack"]] } else { ["You are a guest"] });
        cue(player, #{ banner: if n < wolves { "You are a wolf" } else { "Mop the mud, and find the wolf" }, ms: 3000 });
        show(player, "use", #{ type: "button", label: if n < wolves { "Report" } else { "Mop or report" }, key: "e", does: "interact", order: 1 });
        if n < wolves {
            show(player, "bite", #{ type: "button", label: "Bite", key: "space", does: "attack" });
            show(player, "lurk", #{ type: "button", label: "Lurk", key: 1, does: 1, order: 2 });
            show(player, "hunger", #{ type: "countdown", text: "Hungry in", ms: max(0, HUNGER_MS - current_ms()) });
        }
    }
}

fn is_wolf(player) { player_data(player, "wolf") }
fn is_alive(player) { player_data(player, "out") == false }
fn living() { players().filter(|it| is_alive(it)) }
fn is_meeting() { world_data("suspects") != () }

fn count_mud(left) {
    set_world_data("mud", left);
    show_scores("The manor", [["Mud left", left]]);
}

fn on_interact(unit, x, y) {
    let player = owner_of(unit);
    if !is_alive(player) {
        return;
    }
    if units_at(x, y).some(|it| kind_of(it) == BODY) {
        meet(player);
    } else if tile_kind(x, y) == MUD && !is_wolf(player) {
        set_tile_kind(x, y, 0);
        cue(player, #{ x: x, y: y, effect: "spark", sound: "coin" });
        count_mud(world_data("mud") - 1);
        judge();
    }
}

fn can_attack(attacker, target) {
    let fed_ms = unit_data(attacker, "fed") ?? 0;
    is_wolf(owner_of(attacker)) && !is_wolf(owner_of(target)) && current_ms() >= fed_ms + HUNGER_MS
}

fn on_death(unit, killer) {
    spawn_unit(x_of(unit), y_of(unit), #{ kind: BODY, solid: false });
    set_unit_data(killer, "fed", current_ms());
    show(owner_of(killer), "hunger", #{ type: "countdown", text: "Hungry in", ms: HUNGER_MS });
    heal(unit, 100);
    haunt(owner_of(unit));
    judge();
}

// A ghost walks on. Only other ghosts see it, and so only they hear it.
fn haunt(player) {
    set_player_data(player, "out", true);
    set_team(player, 0);
    let ghost = unit_of(player);
    set_solid(ghost, false);
    set_hidden(ghost, true);
    for other in players().filter(|it| !is_alive(it)) {
        reveal_to(ghost, other);
        reveal_to(unit_of(other), player);
    }
    show_status(player, ["You are a ghost"]);
    for name in ["bite", "lurk", "hunger"] {
        hide(player, name);
    }
}

fn can_chat(player, channel, text) {
    channel == 0 || player_data(player, "out") != true || match_stage() != "running"
}

fn on_chat_command(player, name, text) {
    if name != "howl" || match_stage() != "running" || team_of(player) != WOLVES || text == "" {
        return false;
    }
    send_chat(player, players().filter(|it| team_of(it) == WOLVES), 2, text);
}

fn on_action(player, key) {
    let unit = unit_of(player);
    if key == 1 && team_of(player) == WOLVES && current_ms() >= (unit_data(unit, "lurks") ?? 0) {
        set_unit_data(unit, "lurks", current_ms() + 3 * LURK_MS);
        set_hidden(unit, true);
        set_timer(LURK_MS, "appear", player);
    }
}

fn meet(finder) {
    for body in units().filter(|it| kind_of(it) == BODY) {
        remove_unit(body);
    }
    set_world_data("suspects", living());
    set_world_data("votes", #{});
    notify_all(`${name_of(finder)} has found a body. Talk to everyone, and vote.`);
    show_all("vote", #{ type: "countdown", text: "Vote", ms: VOTE_MS });
    for player in living() {
        freeze(unit_of(player));
    }
    tag_timer(set_timer(VOTE_MS, "count"), "meeting");
    ask();
}

fn ask() {
    let names = world_data("suspects").map(|it| if player_exists(it) { name_of(it) } else { "(gone)" });
    for player in living().filter(|it| world_data("votes", `${it}`) == ()) {
        show_menu(player, "vote", "Who is a wolf?", names + ["Nobody"]);
    }
}

// A reload closes all menus.
fn on_reload() {
    if is_meeting() { ask(); }
}

fn on_menu(player, menu, choice) {
    set_world_data("votes", `${player}`, choice);
    if living().all(|it| world_data("votes", `${it}`) != ()) {
        count_votes();
    }
}

// It takes more than half of those who are left.
fn count_votes() {
    let votes = world_data("votes").values();
    let voters = living();
    let chosen = world_data("suspects").find(|it, row| {
        it in voters && 2 * votes.filter(|vote| vote == row).len() > voters.len()
    });
    set_world_data("suspects", ());
    cancel_timers("meeting");
    hide_all("vote");
    for player in voters {
        unfreeze(unit_of(player));
        close_menu(player);
    }
    if chosen == () {
        return notify_all("Nobody is thrown out.");
    }
    notify_all(`${name_of(chosen)} is thrown out, and was ${if is_wolf(chosen) { "a wolf" } else { "a guest" }}.`);
    haunt(chosen);
    judge();
}

fn on_timer(name, player) {
    if name == "count" {
        count_votes();
    } else if player in living() {
        set_hidden(unit_of(player), false);
    }
}

fn on_player_left(player) {
    set_player_data(player, "out", true);
    judge();
}

fn judge() {
    let wolves = living().filter(|it| is_wolf(it)).len();
    let wolves_win = 2 * wolves >= living().len();
    if match_stage() == "running" && (wolves_win || wolves == 0 || world_data("mud") == 0) {
        end_match(players().filter(|it| is_wolf(it) == (wolves_win && wolves > 0)));
    }
}

//! What `ctl` answers, and with which exit status.

use mordant_client::{Client, Ending, Status};
use mordant_protocol::Version;

use crate::process::Folder;

fn game(version: &str, more: &str) -> String {
    format!(r#"fn on_command(name, words) {{ print(`{version} ${{words}}`); }} {more}"#)
}

#[test]
fn a_reload_that_check_would_fail_or_of_an_empty_file_is_refused_unless_it_is_forced() {
    let folder = Folder::new();
    folder.write("game.rhai", &game("first", ""));
    let mut server = folder.serve("--script game.rhai");
    let typo = game("typo", "fn on_action(player, key) { set_wrld_data(\"n\", 1); }");
    for (text, why) in [
        (typo.clone(), "set_wrld_data"),
        (game("start", "fn on_start() { throw \"no start\"; }"), "no start"),
        ("\u{feff} \r\n".into(), "game.rhai is empty"),
    ] {
        folder.write("game.rhai", &text);
        assert!(server.expect("the old script carries on").contains("WARN"));
        folder.refuses("ctl reload", why);
        server.expect(why);
        server.order("do x", "script: first");
    }
    folder.write("game.rhai", "fn (");
    folder.refuses("ctl reload --force", "game.rhai:1:");

    folder.write("game.rhai", &typo);
    drop(server);
    let mut server = folder.serve("--script game.rhai");
    assert!(server.opening.iter().any(|line| line.contains("not reloaded")));
    server.order("do x", "script: first");
    assert!(folder.succeeds("ctl reload --force").starts_with("reloaded"));
    drop(server);
    folder.serve("--script game.rhai").order("do x", "script: typo");
}

#[test]
fn ctl_exits_1_when_the_world_does_not_do_what_it_asked() {
    let folder = Folder::new();
    folder.write("game.rhai", "fn on_command(name, words) { throw \"no such player\"; }");
    let _server = folder.serve("--script game.rhai --set world.width=8 --set world.height=8");
    folder.refuses("ctl do fail", "no such player");
    folder.refuses("ctl kick \"Bob", "a quote is not closed");
    folder.refuses("ctl do", "do NAME WORDS");
    folder.refuses(&format!("ctl do {}", "x".repeat(1000)), "refused: ");
    folder.refuses("ctl unban 192.0.2.1", "the address 192.0.2.1 is not banned");
    folder.write("game.rhai", "fn on_reload() { throw \"a slip\"; }");
    folder.refuses("ctl reload --force", "a slip");
    folder.refuses("ctl do fail", "no such player");
    assert!(folder.succeeds("ctl bots 4").contains("4 in all"));
    folder.refuses("ctl bots 100", "there are 64 bots, and not 104");
}

#[test]
fn a_name_that_may_mean_two_players_is_refused() {
    let folder = Folder::new();
    let server = folder.serve("");
    let mut players =
        ["Bob", "Bob Lee", "O'Hara Jr", "1"].map(|it| server.enter(Client::new(Version::Two, it)));
    folder.refuses("ctl ban Bob Lee", "Bob (#1) or Bob Lee (#2)");
    folder.refuses("ctl kick bob lee for spam", "Bob (#1) or Bob Lee (#2)");
    folder.refuses("ctl token 1", "Bob (#1) or 1 (#4)");
    assert!(folder.succeeds("ctl players banned").starts_with("0 of 0"));
    for (words, player, why) in [
        (&["kick", "Bob Lee", "he's", "rude"][..], 1, "he's rude"),
        (&["kick O'Hara Jr for spam"], 2, "for spam"),
        (&["kick", "\"1\""], 3, "by the operator"),
        (&["kick", "#1", "Lee"], 0, "Lee"),
    ] {
        assert!(folder.command("ctl").args(words).output().unwrap().status.success(), "{words:?}");
        players[player].until(|it| *it.status() == Status::Ended(Ending::Kicked(why.into())));
    }
}

#[test]
fn quotes_keep_a_word_whole_in_the_console_and_through_ctl() {
    let folder = Folder::new();
    folder.write("game.rhai", &game("got", ""));
    let (mut server, words) =
        (folder.serve("--script game.rhai"), r##"got ["Sir Lancelot", "#3"]"##);
    server.order("do grant \"Sir Lancelot\" #3", words);
    let asked = folder.command("ctl do grant").args(["Sir Lancelot", "#3"]).output().unwrap();
    assert!(asked.status.success());
    server.expect(words);
    assert!(folder.command("ctl do grant").args(["\"", "x\"y"]).output().unwrap().status.success());
    server.expect(r#"got ["\"", "x\"y"]"#);

    folder.write("said.rhai", r#"fn on_command(name, words) { set_world_data("said", words); }"#);
    folder.write("said.test.rhai", r#"command(`grant "Sir Lancelot" 3`); assert_eq(world_data("said"), ["Sir Lancelot", "3"]);"#);
    folder.succeeds("test said.test.rhai");
}

#[test]
fn the_world_goes_on_while_a_script_is_read_and_checked() {
    let folder = Folder::new();
    folder.write("game.rhai", &game("first", ""));
    let mut server = folder.serve("--script game.rhai");
    folder.replace_with_pipe("game.rhai");
    server.say("reload");
    (0..5).for_each(|_| assert_eq!(folder.succeeds("ctl do x"), "done\n"));
}

//! `load_data`

use mordant_sim::*;

use crate::game::*;

/// What a call gives for a file, as text, or its error.
fn load_with(arguments: &str, name: &str, text: &str) -> String {
    let main = format!("const D = load_data({name:?}{arguments}); fn on_start() {{ print(D); }}");
    files(&[("main.rhai", &main), (name, text)])
        .map_or_else(|error| error, |script| Game::with(script, &[]).tick(&[]).concat())
}

fn load(name: &str, text: &str) -> String {
    load_with("", name, text)
}

#[track_caller]
fn assert_refused(name: &str, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let found = load(name, text);
        assert!(found.starts_with(&format!("{name}:{expected}")), "{text:?}: {found}");
    }
}

#[test]
fn a_table_is_the_same_however_a_spreadsheet_saves_it() {
    let expected = r#"[#{"name": "Épée, long", "price": 10, "rare": true}, #{"name": "Axe", "price": -3, "rare": ()}]"#;
    for text in [
        "name,price,rare\n\"Épée, long\",10,true\nAxe,-3,\n",
        "\u{feff}name;price;rare\r\nÉpée, long;10,00;TRUE\r\nAxe;−3;",
        "name\tprice\trare\rÉpée, long\t10.0\tTrue\rAxe\t-3\t\r",
        "sep=|\nname|price|rare\nÉpée, long|+10|true\nAxe|-3|",
        "Items;;;\n;;;\n;name;price;rare;\n;Épée, long;0xA;true;\n;;;\n\n;Axe;-3;;\n;;;\n",
        "Items, by price\nas of May\n\nname;price;rare\nÉpée, long;10;true\nAxe;-3;",
        "\"name\", \"price\" ,rare\n\"Épée, long\",\"10\", true\n Axe\u{a0}, -3 , \n",
    ] {
        assert_eq!(load("items.csv", text), expected, "{text:?}");
    }
}

#[test]
fn a_cell_is_a_number_only_if_nothing_is_lost() {
    let column = |cells: &str| load("a.csv", cells).replace("#{\"a\": ", "").replace('}', "");
    for (cells, expected) in [
        (
            "a\n9223372036854775807\n-9223372036854775808",
            "[9223372036854775807, -9223372036854775808]",
        ),
        ("a\n1 200\n1'000'000\n1.234.567\n\"1,234.00\"", "[1200, 1000000, 1234567, 1234]"),
        ("a\n007\n100", r#"["007", "100"]"#),
        ("a (text)\n1.5\n2\ntrue", r#"["1.5", "2", "true"]"#),
        ("a\nup\ndown\n1.5", r#"["up", "down", "1.5"]"#),
        ("a\n2024-01-02\n01.02.2024\n1-3\n2d6", r#"["2024-01-02", "01.02.2024", "1-3", "2d6"]"#),
        ("a\nx;y\n\"one\n\"\"two\"\"\"\nz", r#"["x;y", "one\n\"two\"", "z"]"#),
        ("a", "[]"),
    ] {
        assert_eq!(column(cells), expected);
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused_with_its_row() {
    assert_refused(
        "a.csv",
        &[
            ("a,b\n\"x\ny\",1\n\nz,2.5", "5:1: row 4: under \"b\", 2.5 is not a whole number"),
            ("a;b\nx;0,5", "2:1: row 2: under \"b\", 0,5 is not a whole number"),
            ("a;b\nx;1.000", "2:1: row 2: under \"b\", 1.000 could be thousands or a fraction"),
            ("a,b\nx,1.2E+11", "2:1: row 2: under \"b\", 1.2E+11 may have been rounded"),
            ("a,b\nx,5%", "2:1: row 2: under \"b\", 5% has more than a number"),
            (
                "a,b\nx,9223372036854775808",
                "2:1: row 2: under \"b\", 9223372036854775808 does not fit",
            ),
            ("a,b\nx,１２", "2:1: row 2: under \"b\", １２ has full-width digits"),
            ("a,b\nx,#REF!", "2:1: row 2: under \"b\", #REF! is a formula that failed"),
            ("a,b\nx,1\n\"y,2\nz,3", "3:1: row 3: a quote is never closed"),
            ("a,b\nx,1\ny,2,3", "3:1: row 3: \"3\" is in column 3, which has no name"),
            ("a,b\nx,1\ny", "3:1: row 3: it ends after column 1"),
            ("a,b\nx,1\na,b", "3:1: row 3: it is the header again"),
            ("a,b,a\nx,1,2", "1:1: row 1: two columns are named \"a\""),
            ("x,1\ny,2", "1:1: row 1: a header should name the columns"),
            (",,\n", " it is empty"),
            ("a\0,\0b\0", " it is not UTF-8"),
        ],
    );
}

#[test]
fn json_and_toml_keep_their_numbers_exact() {
    let expected = r#"#{"a": [1, 1000, -20, 9007199254740993], "b": #{"c": "\"1.5", "d": true}}"#;
    let json = r#"{"b": {"c": "\"1.5", "d": true}, "a": [1.0, 1e3, -20, 9007199254740993.0]}"#;
    let toml = "a = [1.0, 1_000.0, -2e1, 0x20000000000001]\n[b]\nc = '\"1.5'\nd = true";
    assert_eq!([load("a.json", json), load("a.toml", toml)], [expected; 2]);
    assert_eq!(load("a.JSON", "[null]"), "[()]");
    assert_eq!(load("a.toml", "on = 2024-01-02"), r#"#{"on": "2024-01-02"}"#);
    assert_refused(
        "a.json",
        &[
            ("[1,\n1.0000000000000000001]", "2:21: 1.0000000000000000001 is not a whole number"),
            ("[18446744073709551615]", "1:21: 18446744073709551615 does not fit"),
            ("{\"a\": 1,\n\"a\": 2}", "2:7: \"a\" is there twice"),
            ("[1,\n]", "2:1: trailing comma"),
            ("[] 1", "1:4: trailing characters"),
            (&"[".repeat(100_000), "1:1"),
            ("1", " it holds no array or map"),
        ],
    );
    assert_refused(
        "a.toml",
        &[
            ("a = 1\nb = 0.5", "2:5: 0.5 is not a whole number"),
            ("\n", " it is empty"),
            ("a = nan", "1:5: nan is not a whole number"),
            ("a = 1\na = 2", "2:1: duplicate key"),
            (&format!("a = {}", "[".repeat(100_000)), "1:"),
        ],
    );
}

#[test]
fn rows_can_be_keyed_by_a_column() {
    let keyed = |name, text| load_with(", \"id\"", name, text);
    let expected = r#"#{"7": #{"id": 7}, "axe": #{"id": "axe"}}"#;
    assert_eq!(keyed("a.csv", "id\naxe\n7"), expected);
    assert_eq!(keyed("a.json", r#"[{"id": 7}, {"id": "axe"}]"#), expected);
    assert_eq!(keyed("a.csv", "id\n7\n\n7"), "a.csv:4:1: row 4: \"7\" is there twice");
    assert_eq!(keyed("a.csv", "Id\n7"), r#"a.csv:2:1: row 2: it has no column "id", only ["Id"]"#);
    assert!(keyed("a.csv", "id,n\n,1").contains("needs a text or a number"));
}

#[test]
fn a_file_is_named_as_an_import_is() {
    let error = |code: &str| files(&[("main.rhai", code), ("a.csv", "a\n1")]).unwrap_err();
    for (code, expected) in [
        (r#"load_data("../a.csv")"#, "only files in the main file's folder"),
        (r#"load_data("/a.csv")"#, "only files in the main file's folder"),
        (r#"load_data("b.csv")"#, "main.rhai:1:1: cannot load \"b.csv\": no such file"),
        (r#"load_data("a.xlsx")"#, "save it as a .csv"),
        (r#"fn f(name) { load_data(name) }"#, "a file's name in quotes"),
    ] {
        assert!(error(code).contains(expected), "{}", error(code));
    }
    let script = files(&[
        (
            "main.rhai",
            r#"import "lib/a" as a; fn on_start() { print([a::D[0].n, a::n(), load_data("d.csv")[0].n]); }"#,
        ),
        (
            "lib/a.rhai",
            r#"export const D = load_data("d.csv"); const E = load_data("../d.csv"); fn n() { E[0].n }"#,
        ),
        ("lib/d.csv", "n\n1"),
        ("d.csv", "n\n2"),
    ]);
    assert_eq!(script.as_ref().unwrap().check().unwrap(), []);
    assert_eq!(Game::with(script.unwrap(), &[]).tick(&[]), ["[1, 2, 2]"]);
    let own = "fn load_data(name) { name } fn on_start() { print(load_data(\"a.csv\")); }";
    assert_eq!(Game::new(own).tick(&[]), ["a.csv"]);
}

#[test]
fn data_is_part_of_the_world_and_no_hook_can_change_it() {
    let script = |csv| {
        let main = r#"const D = load_data("a.csv");
            fn on_tick(t) {
                try { D[0].n = 0; } catch { } try { D.clear(); } catch { }
                let copy = D; copy[0].n = 0; const E = load_data("a.csv"); try { E.clear(); } catch { }
                for row in D { print([row.n, E.len(), type_of(E), [0].map(|i| E[i].n)[0]]); }
            }"#;
        files(&[("main.rhai", main), ("a.csv", csv)]).unwrap()
    };
    let [mut game, other] = ["n\n1", "n\n2"].map(|csv| Game::with(script(csv), &[]));
    assert_ne!(game.0.hash(), other.0.hash());
    assert_eq!([game.tick(&[]), game.tick(&[])], [[r#"[1, 1, "array", 1]"#]; 2]);
    assert_eq!(game.tick(&[Input::Reload(script("n\n2"))]), [r#"[2, 1, "array", 2]"#]);
}

#[test]
fn a_look_up_costs_the_same_in_10000_rows() {
    let [small, large] = [3, 10_000].map(|rows| {
        let row = |n| format!("{n},item {n},{n},1,2,3,4,5,6,a few words about it\n");
        let csv = format!("id,name,price,a,b,c,d,e,f,about\n{}", (0..rows).map(row).collect::<String>());
        let main = r#"const ROWS = load_data("a.csv"); const NAMED = load_data("a.csv", "name");
            fn on_tick(t) { print(ROWS[2].price + NAMED["item 2"].price + load_data("a.csv")[2].id); }"#;
        let mut game = Game::with(files(&[("main.rhai", main), ("a.csv", &csv)]).unwrap(), &[]);
        assert_eq!(game.tick(&[]), ["6"]);
        game.0.work()
    });
    assert!(small == large && large < 100, "{small}, {large}");
}

#[test]
fn data_has_limits() {
    assert!(load("a.csv", &"a\n".repeat(2 << 20)).contains("at most 256 files and 4 MiB"));
    let wide = format!("{}\n{}", "n".repeat(256), "1\n".repeat(200_000));
    assert!(load("a.csv", &wide).contains("takes at most 128 MiB"));
    assert!(load("a.json", &format!("[{:?}]", "a".repeat(300_000))).contains("at most 256 KiB"));
    let entries: String = (0..8193).map(|n| format!("k{n}: 1,")).collect();
    let error = Script::new(&format!("const M = #{{ {entries} }};")).unwrap_err();
    assert!(error.message.contains("load_data"), "{error}");
}

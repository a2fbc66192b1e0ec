// What each row of table.txt can use. The row takes the place of the last comment.
const NUMBER = 7;
const TEXT = "A constant text, which is long enough to cost more than one operation to copy.";
const LIST = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24];
const MAP = #{ sword: #{ price: 10, tags: ["sharp"] }, shield: #{ price: 7, tags: [] } };

fn twice(n) { 2 * n }
fn endless(n) { endless(n + 1) }

fn on_command(name, words) {
    let here = 1;
    let away = 2;
    let u = spawn_unit(10, 10, #{ owner: here });
    let v = spawn_unit(10, 9);
    let n = 42;
    let letter = 'q';
    let text = "Hello, wide world";
    let accents = "Ünïcödé ßtraße ǅ ΟΔΟΣ İı ﬁ 世界 ꟋꟌ꟎꟏ 𐵐";
    let long = "";
    long.pad(1280, "lorem ");
    let list = [3, 1, 4, 1, 5, 9, 2, 6];
    let texts = ["pear", "Apple", "fig", "fig"];
    let big = [];
    big.pad(400, 7);
    let map = #{ a: 1, b: "two", c: [3] };
    let nested = [map, [list, texts], #{ inner: map }];
    let captured = 2;
    let closure = |x| x + captured;
    let timer = set_timer(60000, "never", list);
    set_world_data("nested", nested);
    set_world_data("big", big);
    set_world_data("long", long);
    set_unit_data(v, "map", map);
    set_player_data(here, "gold", 5);
    set_player_data(away, "gold", 5);
    // ROW
}

//! From keys and clicks to a player's commands.

use std::collections::BTreeSet;

use minifb::Key;
use mordant_client::{Client, Seen, View};
use mordant_sim::{Command, Direction, Order, PanelKind, Pos, Stage, UnitId};

use crate::input::{Keyboard, direction_of, name_of};
use crate::screen::Screen;

/// The rows of a menu that the keys 1 to 9 reach. The key 0 turns the page.
pub(crate) const MENU_PAGE: usize = 9;

/// Whether the arrows walk the player's unit. With an army or with none, they move the camera.
pub(crate) fn steers(view: &View) -> bool {
    let count = view.own_units().take(2).count();
    count == 1 || count > 1 && view.roster().stage == Stage::Open
}

#[derive(Default)]
pub(crate) struct Play {
    /// A press that has not become a step yet.
    tapped: Option<Direction>,
    attack_due_ms: u64,
    pub(crate) menu_page: usize,
}

impl Play {
    pub(crate) fn keys(
        &mut self,
        (keys, screen): (&Keyboard, &Screen),
        selection: &mut BTreeSet<UnitId>,
        client: &mut Client,
        now_ms: u64,
    ) {
        keys.said.clone().map(|command| client.command(command));
        let has_menu = client.view().panel(PanelKind::Menu).is_some();
        let button = |key: Key| {
            let is_for_the_menu = has_menu && (Key::Key0..=Key::Key9).contains(&key);
            screen.button(&name_of(key).filter(|_| !is_for_the_menu)?)
        };
        let command = |key| button(key).and_then(|it| it.fields.command(&it.name));
        for &key in &keys.pressed {
            let command = match button(key) {
                Some(_) => command(key).filter(|it| *it != Command::Attack),
                None => self.press(key, selection, client),
            };
            command.map(|command| client.command(command));
        }
        // An attack goes on for as long as its key is held.
        let attacks = |key| match button(key) {
            Some(_) => command(key) == Some(Command::Attack),
            None => key == Key::Space && steers(client.view()),
        };
        if keys.all().any(attacks) && now_ms >= self.attack_due_ms {
            self.attack_due_ms = now_ms + u64::from(client.view().settings().attack_wait_ms);
            client.command(Command::Attack);
        }
        if steers(client.view()) {
            self.steer(keys, client, now_ms);
        }
        let rows = client.view().panel(PanelKind::Menu).map_or(0, |menu| menu.rows.len());
        self.menu_page %= rows.div_ceil(MENU_PAGE).max(1);
    }

    fn steer(&mut self, keys: &Keyboard, client: &mut Client, now_ms: u64) {
        self.tapped = keys.pressed.iter().rev().find_map(direction_of).or(self.tapped);
        match self.tapped.or(keys.directions().last()) {
            Some(way) if keys.has_shift() && client.me().is_some_and(|me| me.facing != way) => {
                client.command(Command::Turn(way));
            }
            Some(way) if !keys.has_shift() && !client.walk(way, now_ms) => {}
            _ => self.tapped = None,
        }
    }

    fn press(
        &mut self,
        key: Key,
        selection: &mut BTreeSet<UnitId>,
        client: &mut Client,
    ) -> Option<Command> {
        let (view, roster) = (client.view(), client.view().roster());
        let menu = view.panel(PanelKind::Menu).map(|menu| Box::<str>::from(&*menu.name));
        let digit = (Key::Key0..=Key::Key9).contains(&key).then(|| key as u8 - Key::Key0 as u8);
        match (key, digit, menu) {
            (Key::E, ..) => return Some(Command::Interact),
            (Key::R, ..) => return Some(Command::Ready(!roster.member(view.player()?)?.ready)),
            (Key::Q, ..) => {
                *selection = view.own_units().filter(|it| !it.fixed).map(|it| it.id).collect()
            }
            (Key::X, ..) => _ = give(Order::Stop, false, selection, client),
            (Key::Escape, _, Some(menu)) => return Some(Command::Choose(menu, None)),
            (_, Some(0), _) => self.menu_page += 1,
            (_, Some(digit), Some(menu)) => {
                let row = ((self.menu_page * MENU_PAGE) as u8).saturating_add(digit - 1);
                return Some(Command::Choose(menu, Some(row)));
            }
            (_, Some(digit), None) => return Some(Command::Action(digit)),
            _ => {}
        }
        None
    }
}

/// The order that a right click on a tile, or on a unit there, stands for.
pub(crate) fn order_for(tile: Pos, target: Option<&Seen>, fights: bool, view: &View) -> Order {
    match target.filter(|unit| unit.solid && !view.is_friend(unit)) {
        Some(enemy) => Order::Attack(enemy.id),
        None if fights => Order::AttackMove(tile),
        None => Order::Move(tile),
    }
}

/// Orders those of the selection that are the player's own, or else the unit that they steer.
pub(crate) fn give(
    order: Order,
    queued: bool,
    selection: &BTreeSet<UnitId>,
    client: &mut Client,
) -> bool {
    let own = || client.view().own_units().map(|unit| unit.id);
    let mut units: Vec<_> = own().filter(|id| selection.contains(id)).collect();
    if units.is_empty() && steers(client.view()) {
        units.extend(own().next());
    }
    !units.is_empty() && client.order(&units, order, queued)
}

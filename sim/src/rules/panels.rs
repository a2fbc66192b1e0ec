//! The panels on players' screens, and their choices from menus.
//!
//! A choice has only a menu's name and a row, so the name says which rows the player saw. A menu goes
//! by the script's name for it while it is as that player first saw it, and else by that name and a
//! hash of its rows and of the script.

use super::ctx::{Ctx, Outcome};
use crate::model::{
    Audience, Event, Holder, Hook, Message, Panel, PanelKind, PlayerId, Refusal, Stored,
};

/// The menus of one player whose first form is noted. Any more always have the hash.
const NOTED_MENUS: usize = 64;

fn note_key(menu: &str) -> String {
    format!("menu {menu}")
}

impl Ctx {
    /// A panel as the script made it.
    pub(crate) fn shown(&self, player: PlayerId, kind: PanelKind) -> Option<Panel> {
        let (holder, key) = kind.address(kind.screen(player));
        Panel::from_value(&self.store.value(holder, key)?.build())
    }

    /// A panel as the player is sent it.
    pub(crate) fn panel(&self, player: PlayerId, kind: PanelKind) -> Option<Panel> {
        let mut panel = self.shown(player, kind)?;
        let version = self.menu_version(player).filter(|_| kind == PanelKind::Menu);
        if let Some(version) =
            version.filter(|it| self.store.noted(Some(player), &note_key(&panel.name)) != Some(*it))
        {
            panel.name = format!("{}~{:08x}", panel.name, version as u32).into();
        }
        Some(panel)
    }

    fn menu_version(&self, player: PlayerId) -> Option<u64> {
        let (holder, key) = PanelKind::Menu.address(Some(player));
        let menu = self.store.value(holder, key).filter(|_| self.store.rules().versions_menus)?;
        Some(menu.as_table()?.digest() ^ self.store.script_hash())
    }

    /// Shows a panel with this name, in the form in which it is kept, or takes it away.
    pub(super) fn show(
        &mut self,
        screen: Option<PlayerId>,
        kind: PanelKind,
        panel: Option<(&str, Stored)>,
    ) {
        let ((holder, key), (name, panel)) = (kind.address(screen), panel.unzip());
        if self.store.value(holder, key) == panel.as_ref() {
            return;
        }
        self.store.put_value(holder, key.into(), panel);
        self.events.push(Event::Shown(screen, kind));
        if let (Some(player), PanelKind::Menu, Some(key)) = (screen, kind, name.map(note_key))
            && self.store.noted(screen, &key).is_none()
            && self.store.keys(Holder::Notes(screen)).count() < NOTED_MENUS
        {
            self.store.put_note(screen, &key, self.menu_version(player));
        }
    }

    /// For a new script, to which a row could mean something else.
    pub(super) fn close_menus(&mut self) {
        for player in self.player_ids(|player| self.menu_version(player.id).is_some()) {
            self.show(Some(player), PanelKind::Menu, None);
        }
    }

    /// Only a row of the menu that is open, as it now is, can be chosen. So a script can trust the choice.
    pub(super) fn choose(&mut self, player: PlayerId, name: &str, row: Option<u8>) -> Outcome {
        let menus = self.shown(player, PanelKind::Menu).zip(self.panel(player, PanelKind::Menu));
        let (menu, sent) = menus.ok_or(Refusal::BadChoice)?;
        if *sent.name != *name && row.is_some() && self.store.rules().versions_menus {
            let notice = Message::Notice("The menu had changed, so nothing was chosen.".into());
            self.events.push(Event::Told(Audience::Player(player), notice.into()));
        }
        // One that stays changes under the player's hand, and must close all the same.
        let stays = menu.extras.flag("stays");
        let is_an_older_form = stays && row.is_none() && name.starts_with(&*menu.name);
        let is_shut = |row: usize| row >= menu.rows.len() || menu.style(row).flag("disabled");
        if *sent.name != *name && !is_an_older_form || row.is_some_and(|it| is_shut(it.into())) {
            return Err(Refusal::BadChoice);
        }
        if !stays || row.is_none() {
            self.show(Some(player), PanelKind::Menu, None);
        }
        match row {
            Some(row) => self.call(Hook::Menu, || [player.into(), (*menu.name).into(), row.into()]),
            None => self.call(Hook::MenuClosed, || [player.into(), (*menu.name).into()]),
        }
    }
}

//! What a client makes of the host's messages.

use mordant_protocol::{Entry, RoomChoice, Seen, Sighting, TickRecord, ToClient, ToHost, Version};
use mordant_sim::{Event as WorldEvent, Message, PlayerId, UnitId, limits};

use super::{Client, Ending, Status, Steering};
use crate::View;
use crate::event::Event;
use crate::prediction::Prediction;

/// Messages that wait to be polled. Past it, the oldest is dropped.
const UNREAD: usize = 4096;

impl Client {
    /// Handles bytes from the host, cut anywhere.
    pub fn handle_bytes(&mut self, bytes: &[u8]) {
        self.traffic.bytes_in += bytes.len() as u64;
        self.bytes_read += bytes.len() as u64;
        let (mut deframer, mut parts) =
            (std::mem::take(&mut self.deframer), std::mem::take(&mut self.parts));
        let framed = deframer.feed(bytes, |frame| {
            let mut understood = true;
            let whole = parts.feed(frame, |message| {
                understood = ToClient::read(message).is_none_or(|it| self.handle(it).is_some());
            });
            if whole.is_err() || !understood {
                self.end(Ending::Garbled);
            }
        });
        if framed.is_err() {
            self.end(Ending::Garbled);
        }
        (self.deframer, self.parts) = (deframer, parts);
        if self.replica.is_some() && self.status == Status::Playing {
            let progress = ToHost::Progress { tick: self.view.tick, bytes: self.bytes_read };
            progress.write(&mut self.outgoing);
        }
    }

    /// The first reason is the true one.
    pub(super) fn end(&mut self, ending: Ending) {
        if !matches!(self.status, Status::Ended(_)) {
            self.status = Status::Ended(ending);
        }
    }

    /// Fails if the message contradicts what the client knows.
    fn handle(&mut self, message: ToClient<'_>) -> Option<()> {
        match message {
            _ if matches!(self.status, Status::Ended(_)) => {}
            ToClient::Refused { code, text } => self.end(Ending::Refused(code, text.to_owned())),
            ToClient::Redirect { claim, addresses } => {
                self.hello.claim = Some(claim);
                self.route.redirect(addresses.into_iter().map(str::to_owned).collect());
            }
            ToClient::Kicked(text) => self.end(Ending::Kicked(text.to_owned())),
            ToClient::Shutdown(reason) => self.end(Ending::Shutdown(reason)),
            ToClient::Farewell => self.end(Ending::Left),
            ToClient::Ping(stamp) => ToHost::Pong(stamp).write(&mut self.outgoing),
            ToClient::Alive => {
                self.traffic.heartbeats += 1;
                self.clock.handle_heartbeat_answered();
            }
            ToClient::Snapshot(packed) => self.load(packed)?,
            ToClient::Tick(mut bytes) => self.run(TickRecord::read(&mut bytes)?)?,
            other if self.version() == Version::One => self.handle_version_1(other)?,
            other => self.handle_version_2(other)?,
        }
        Some(())
    }

    fn deliver(&mut self, message: Message) {
        self.unread.drain(..self.unread.len().saturating_sub(UNREAD - 1));
        self.unread.push_back(message);
    }

    fn load(&mut self, packed: &[u8]) -> Option<()> {
        match self.replica.as_mut()?.load(packed) {
            Ok(world) => self.view.mirror(world),
            Err(error) => self.end(Ending::BadSnapshot(error)),
        }
        Some(())
    }

    fn run(&mut self, record: TickRecord) -> Option<()> {
        let world = match self.replica.as_mut()?.run(record) {
            Ok(Some(world)) => world,
            Ok(None) => return Some(()),
            Err(tick) => {
                self.traffic.desyncs += 1;
                ToHost::Resync(tick).write(&mut self.outgoing);
                return Some(());
            }
        };
        self.view.follow(world);
        self.clock.handle_tick(self.view.tick);
        let me = self.view.player.unwrap_or_default();
        if let (Steering::Numbered(prediction), Some(player)) =
            (&mut self.steering, world.player(me))
        {
            prediction.acknowledge(
                world.first_waiting_command(me).map_or(player.last_command, |first| first - 1),
            );
            prediction.acknowledge_moves(player.last_command);
        }
        let heard = world.events().iter().filter_map(|event| match event {
            WorldEvent::Told(audience, message) if world.hears(me, *audience) => {
                Some(Message::clone(message))
            }
            _ => None,
        });
        heard.collect::<Vec<_>>().into_iter().for_each(|message| self.deliver(message));
        self.show_prediction();
        Some(())
    }

    fn handle_version_1(&mut self, message: ToClient<'_>) -> Option<()> {
        let Steering::Blind(me) = &mut self.steering else { return None };
        let seen = |unit: Sighting| Seen::bare(UnitId(unit.id), unit.pos, unit.facing);
        match (message, me) {
            (ToClient::Welcome(unit), me @ None) => {
                *me = Some(seen(unit));
                self.status = Status::Playing;
            }
            (ToClient::Position { pos, facing }, Some(me)) => {
                (me.pos, me.facing) = (pos, facing);
                self.traffic.corrections += 1;
                self.traffic.refused_steps += 1;
            }
            (ToClient::Facing(facing), Some(me)) => me.facing = facing,
            (ToClient::Batch(units), Some(me)) => {
                for unit in units {
                    let unit = seen(Sighting::decode(unit)?);
                    if unit.id != me.id {
                        self.view.apply(Entry::Unit(unit))?;
                    }
                }
            }
            (ToClient::Gone(id), _) => {
                self.view.apply(Entry::Gone(UnitId(id)))?;
                self.view.end_update();
            }
            _ => {}
        }
        Some(())
    }

    fn handle_version_2(&mut self, message: ToClient<'_>) -> Option<()> {
        let Steering::Numbered(prediction) = &mut self.steering else { return None };
        let view = &mut self.view;
        match message {
            ToClient::Joined { player, tick, token, last_command } => {
                *prediction = Prediction::after(last_command);
                (view.player, view.tick) = (Some(player).filter(|it| *it != PlayerId(0)), tick);
                (self.hello.token, self.redial.tries) = (view.player.map(|_| token), 0);
                // From now on the token leads to the room, and to the account, as a ticket expires.
                if view.player.is_some() {
                    self.hello.ticket.clear();
                    self.hello.room = RoomChoice::Usual;
                }
                self.clock.forget_ticks();
                self.clock.handle_tick(tick);
                self.has_joined = true;
                self.route.arrive();
                self.status = Status::Playing;
            }
            // A key or value that is new to this client is none of its business.
            ToClient::Settings(pairs) => {
                pairs.iter().for_each(|(key, value)| _ = view.settings.set(key, value));
            }
            ToClient::Chunk { at, chunk } => view.put_chunk(at, chunk)?,
            ToClient::Panel(kind, panel) => {
                view.panels.insert(kind, panel);
                view.events.push(|| Event::Panel(kind));
            }
            ToClient::Element(name, it) => {
                view.elements.remove(name);
                view.elements.extend((!it.is_empty()).then(|| (name.into(), it)));
                view.events.push(|| Event::Element(name.into()));
                // In one tick, all may be replaced before any is taken away.
                (view.elements.len() <= 4 * limits::ELEMENTS).then_some(())?;
            }
            ToClient::Components(unit, all) => view.put_secrets(unit, all),
            ToClient::Message(message) => self.deliver(message),
            ToClient::Roster(roster) => view.set_roster(roster),
            ToClient::Art(manifest) => self.art.manifest = Some(manifest.into()),
            ToClient::Part { file, size, offset, bytes } => {
                self.take_part(file, size, offset, bytes)
            }
            ToClient::Reset => view.reset(),
            ToClient::Room(name) => view.room = Some(name.into()),
            ToClient::Rooms(rooms) => self.rooms = Some(rooms),
            ToClient::Waiting(player) => view.waiting_for = player,
            ToClient::Update { ticks, mut entries } => {
                let first_pos = |view: &View| view.own_units().next().map(|unit| unit.pos);
                let (predicted, from, mut answered) = (prediction.replay(view), first_pos(view), 0);
                view.tick.0 = view.tick.0.checked_add(ticks)?;
                let mut refusals = Vec::new();
                while !entries.is_empty() {
                    match Entry::read(&mut entries)? {
                        Entry::Ack(number) => answered += prediction.acknowledge(number),
                        Entry::MovesAck(number) => answered += prediction.acknowledge_moves(number),
                        Entry::Refused(number, why) if !view.events.is_stopped() => refusals
                            .extend(
                                prediction
                                    .pending(number)
                                    .map(|it| Event::Refused(it.clone(), why)),
                            ),
                        entry => view.apply(entry)?,
                    }
                }
                let gone = from.zip(first_pos(view)).map_or(0, |(from, to)| {
                    u64::from(from.x.abs_diff(to.x)) + u64::from(from.y.abs_diff(to.y))
                });
                self.traffic.refused_steps += answered.saturating_sub(gone);
                let me = prediction.replay(view);
                let places = predicted.zip(me.as_ref());
                self.traffic.corrections += u64::from(places.is_some_and(|(a, b)| a.pos != b.pos));
                view.predict(me.as_ref().filter(|_| view.is_drawn()));
                view.end_update();
                refusals.into_iter().for_each(|it| view.events.push(|| it));
                if ticks > 0 {
                    self.clock.handle_tick(view.tick);
                }
            }
            _ => {}
        }
        Some(())
    }
}

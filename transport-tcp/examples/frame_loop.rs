//! A client inside your own engine's frame loop. Start `mordant serve`, and give this its address.
//! It walks east for two seconds, and says what an engine would draw.

use std::time::{Duration, Instant};

use mordant_client::{Client, Event, Status};
use mordant_protocol::Version;
use mordant_sim::Direction;
use mordant_transport_tcp::{Endpoint, TcpLink};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1".into());
    let host = Endpoint::parse(&address, None)?;
    let mut link = TcpLink::connect(host.clone())?;
    let (mut client, start) = (Client::new(Version::Two, ""), Instant::now());
    while start.elapsed() < Duration::from_secs(2) {
        let now_ms = start.elapsed().as_millis() as u64;
        client.set_time(now_ms);
        // Neither this nor `send` blocks.
        client.receive(&mut link);
        // After a lost connection, or to another host of a cluster. A real game dials on another thread.
        if client.poll_redial(start.elapsed().as_millis() as u64) {
            link = TcpLink::connect(host.follow(client.redirect())?)?;
        } else if let Status::Ended(why) = client.status() {
            return Err(why.to_string().into());
        }

        // A key is held. The client sends a step only when one is due.
        client.walk(Direction::East, now_ms);
        client.send(&mut link);

        // The player's own moves are predicted, so they answer the key at once.
        while let Some(event) = client.poll_event() {
            match event {
                Event::Entered(unit) => {
                    println!("{} is at ({}, {})", unit.id, unit.pos.x, unit.pos.y)
                }
                Event::Moved { unit, to, ms, .. } => {
                    println!("{unit} will be at ({}, {}) in {ms} ms", to.x, to.y)
                }
                Event::Hit { unit, by, amount } => println!("{unit} is hit for {amount} by {by:?}"),
                Event::Left { unit, died } => println!("{} has left (died: {died})", unit.id),
                Event::Refused(command, why) => println!("{command:?} was refused: {why}"),
                _ => {}
            }
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    // An engine asks this of each unit, in each frame.
    let place = client.me().and_then(|me| client.view().place(me.id));
    let (round_trip_ms, tick) = (client.round_trip_ms(), client.host_tick());
    println!(
        "drawn at {place:.2?}; round trip {round_trip_ms:?} ms; the host is at tick {tick:.1?}"
    );
    client.leave();
    client.send(&mut link);
    Ok(())
}

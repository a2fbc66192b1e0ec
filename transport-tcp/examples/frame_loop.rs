//! A client inside your own engine's frame loop. Start `mordant serve`, and give this its address.
//! It walks east for two seconds, and says where it is.

use std::time::{Duration, Instant};

use mordant_client::{Client, Status};
use mordant_protocol::Version;
use mordant_sim::Direction;
use mordant_transport_tcp::{Endpoint, TcpLink};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1".into());
    let mut link = TcpLink::connect(Endpoint::parse(&address, None)?)?;
    let (mut client, start) = (Client::new(Version::Two, ""), Instant::now());
    let mut drawn = None;
    while start.elapsed() < Duration::from_secs(2) {
        // Neither this nor `send` blocks.
        client.receive(&mut link);
        if let Status::Ended(why) = client.status() {
            return Err(why.to_string().into());
        }

        // A key is held. The client sends a step only when one is due.
        client.walk(Direction::East, start.elapsed().as_millis() as u64);
        client.send(&mut link);

        // `me` is predicted, so it answers the key at once. The view is as the host last told it.
        if let Some(me) = client.me().filter(|me| drawn.replace(me.pos) != Some(me.pos)) {
            println!(
                "at ({}, {}), with {} units in view",
                me.pos.x,
                me.pos.y,
                client.view().units().len()
            );
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    client.leave();
    client.send(&mut link);
    Ok(())
}

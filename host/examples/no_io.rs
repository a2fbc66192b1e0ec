//! A host's core, driven by hand. It has no socket, file, thread or clock of its own: this program brings the
//! time and the bytes, and decides where each commit goes.

use mordant_client::{Client, Status};
use mordant_host::{
    Commit, Core, Door, Limits, Opening, Origin, Output, Peer, Recording, WorldFile,
};
use mordant_protocol::{Arrival, ConnId, Deframer, Version};
use mordant_sim::{Direction, Setup, World};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let world = World::new(Setup::default())?;
    let mut commits = vec![Commit::snapshot_of(&world)];
    // Tokens follow from this, so a real host takes it from the system's random numbers.
    let entropy = [7; 32];
    let mut core = Core::new(world, Opening::default(), Limits::default(), true, entropy);

    let peer = Peer { door: core.open_door(Door::default()), conn: ConnId(1) };
    let (mut client, mut deframer) = (Client::new(Version::Two, "Ada"), Deframer::default());
    core.handle(0, peer, Arrival::Opened(None));

    // Two seconds pass, as fast as they can be worked out.
    for now_ms in (0..2_000).step_by(50) {
        client.walk(Direction::East, now_ms);
        deframer
            .feed(&client.poll_bytes(), |frame| core.handle(now_ms, peer, Arrival::Frame(frame)))?;
        core.set_time(1_700_000_000 + now_ms / 1_000);
        core.tick(now_ms);
        // Only replicas bring such work. It may go to another thread.
        if let Some(packing) = core.poll_packing() {
            core.packed(packing.run());
        }

        // A tick's frames are held until you say that it is stored, however long that takes.
        if let Some(commit) = core.poll_commit() {
            core.poll_output(|_, _| panic!("nothing is sent that a crash could undo"));
            let tick = commit.host_tick;
            commits.push(commit);
            core.committed(tick);
        }
        core.poll_output(|_peer, output| match output {
            Output::Send(bytes) => client.handle_bytes(bytes),
            Output::Close => client.handle_closed(),
        });
    }
    assert_eq!(*client.status(), Status::Playing);
    core.checkpoint();
    commits.extend(core.poll_commit());

    // The commits make a world file, which `mordant replay` reads and `mordant serve` carries on with.
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("world.mordant");
    let mut file = WorldFile::create(&path, commits.remove(0), Origin::Serve, false)?;
    file.append(&commits)?;
    file.close()?;
    let recording = Recording::open(&path)?;
    assert_eq!(recording.world_at(recording.last_tick())?.hash(), core.world().hash());
    println!(
        "Ada has walked to {:?}, and {} commits replay.",
        client.me().map(|me| me.pos),
        commits.len()
    );
    Ok(())
}

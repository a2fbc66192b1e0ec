//! `mordant soak`.

use anyhow::Result;
use mordant_protocol::Version;
use mordant_testkit::soak::{self, Options};

use crate::{args, logging, output};

pub(crate) fn run(args: &args::Soak) -> Result<()> {
    logging::start(std::io::stderr);
    let args::SoakBehaviour { behaviour, explores } = args.behaviour;
    let mut config = args.config(None)?;
    args.threads.iter().try_for_each(|value| config.set("host.threads", value))?;
    let options = Options {
        config,
        bots: args.bots,
        rooms: args.rooms,
        replicas: args.replicas,
        key: args.key.clone(),
        plant_fault: args.plant_fault,
        layout: args.layout,
        behaviour,
        explores,
        reload_every: args.reload_every,
        ticks: args.ticks,
        record: args.record.clone(),
        // Version 1 cannot send a message, or be shown a menu.
        protocol: args.protocol.or(explores.then_some(Version::Two)),
        connect: args.connect.clone(),
        ca: args.ca.clone(),
        password: args.password.clone(),
    };
    let found = soak::run(&options, &output::progress(0))?;
    output::print(if args.json { serde_json::to_string(&found)? } else { found.to_string() })?;
    found.verdict()
}

//! The MQTT example against real Mosquitto brokers, each started here on a free port of the loopback address.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command};
use std::time::Duration;

use super::ROOT;
use super::titan::{Bundle, has_titan, is_installed};
use crate::command::{Folder, Run};

const PRODUCTS: [&str; 4] = ["Standard", "Upgrading", "Forgetful", "Sensor"];

fn example(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/examples/mqtt/{name}")).unwrap()
}

struct Broker {
    process: Child,
    port: u16,
}

impl Broker {
    fn start(product: &str) -> Self {
        (0..5).find_map(|_| Self::try_start(product)).expect("five ports were in use")
    }

    /// None if the port was taken before the broker had it. Only its log tells: a connection may reach whoever took it.
    fn try_start(product: &str) -> Option<Self> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let options = example(&format!("{product}.conf")).replace("18830", &port.to_string());
        assert!(options.contains(&format!("\nlistener {port} 127.0.0.1\n")));
        let (folder, mut command) = (Folder::new().with("broker.conf", options), Command::new("mosquitto"));
        let log = File::create(folder.path("log")).unwrap();
        let process = command.arg("-c").arg(folder.path("broker.conf")).stderr(log).spawn().unwrap();
        let mut broker = Self { process, port };
        while !folder.read("log").contains(" running") {
            if broker.process.try_wait().unwrap().is_some() {
                assert!(folder.read("log").contains("Address already in use"), "the broker has ended");
                return None;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Some(broker)
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// `run` takes the flags and the adapter. `SPLC_MQTT_ROUNDS=10` repeats the runs that must pass.
fn assert_each_broker_is_its_own_product_only(run: impl Fn(&str) -> Run + Sync) {
    let rounds = std::env::var("SPLC_MQTT_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let check = |real: &str| {
        let broker = Broker::start(real);
        let adapter = format!("python3 -B '{ROOT}/examples/mqtt/adapter.py' {}", broker.port);
        for _ in 0..rounds {
            run(&format!("--product {real} -- {adapter}")).ends_with(0);
        }
        for tested in PRODUCTS.into_iter().filter(|&tested| tested != real) {
            run(&format!("--product {tested} -- {adapter}")).ends_with(4);
        }
    };
    std::thread::scope(|scope| PRODUCTS.into_iter().for_each(|real| _ = scope.spawn(move || check(real))));
}

#[test]
fn through_titan() {
    if is_installed("mosquitto") && has_titan() {
        let bundle = Bundle::build(&example("broker.spl"));
        assert_each_broker_is_its_own_product_only(|line| bundle.run(line));
    }
}

#[test]
fn through_splc_run() {
    if is_installed("mosquitto") {
        let folder = Folder::new().with("broker.spl", example("broker.spl"));
        folder.write("saved.json", folder.run("build broker.spl --json").ends_with(0).stdout);
        assert_each_broker_is_its_own_product_only(|line| {
            folder.run(&format!("run broker.spl --tests saved.json --no-shrink {line}"))
        });
    }
}

//! Not a module: `cargo.rs` compiles this with the generated tests. `FAULT` switches on one fault.

macro_rules! generated {
    ($($module:ident $file:literal,)*) => { $(mod $module { include!($file); })* };
}

generated! {
    machine "out/machine.rs", net "out/net.rs", activity "out/activity.rs", entity "out/entity.rs",
    odd "out/odd.rs", echo "out/echo.rs",
}

fn fault(name: &str) -> bool {
    std::env::var("FAULT").is_ok_and(|fault| fault == name)
}

struct Door {
    clock: std::time::Duration,
}

impl machine::System for Door {
    fn start(_: &machine::Setup) -> Self {
        Self { clock: std::time::Duration::ZERO }
    }

    fn now(&self) -> Option<std::time::Duration> {
        Some(self.clock)
    }

    fn send(&mut self, input: &machine::Message, _: &[&str]) -> machine::Reply {
        let output = match input.name.as_str() {
            "close" if fault("stuck") => return machine::Reply::Refused,
            "close" if fault("chatty") => Some("creak"),
            "unlock" if input.args != [7.into()] && !fault("any key") => Some("beep"),
            "lock" | "unlock" => Some("click"),
            _ => None,
        };
        machine::Reply::Taken(output.into_iter().map(machine::Message::new).collect())
    }

    fn wait_out(&mut self, _: &machine::Timer) -> Vec<machine::Message> {
        Vec::from_iter(fault("left running").then(|| machine::Message::new("beep")))
    }

    fn expire(&mut self, timer: &machine::Timer) -> Vec<machine::Message> {
        assert_eq!((timer.name, timer.min_ms, timer.max_ms), ("Hold", 200.0, 400.0));
        self.clock += std::time::Duration::from_millis(if fault("early") { 199 } else { 400 + u64::from(fault("late")) });
        if fault("no beep") {
            Vec::new()
        } else {
            vec![machine::Message::new("beep")]
        }
    }
}

struct App {
    is_online: bool,
    has_cache: bool,
}

impl net::System for App {
    fn start(setup: &net::Setup) -> Self {
        Self { is_online: setup.has("Online"), has_cache: setup.has("Cache") && !fault("no cache") }
    }

    fn send(&mut self, _: &net::Message, _: &[&str]) -> net::Reply {
        net::Reply::Taken(Vec::new())
    }

    fn check(&mut self, assertion: &net::Message) -> Result<(), String> {
        let offline = if self.has_cache { "Cached" } else { "Empty" };
        let page = if self.is_online { "Fresh" } else { offline };
        if *assertion == net::Message::new("page").with(page) {
            Ok(())
        } else {
            Err(page.to_owned())
        }
    }

    fn configure(&mut self, features: &[(&str, bool)]) {
        self.is_online = features == [("Online", true)];
    }
}

struct Order {
    stock: activity::Value,
    count: activity::Value,
}

impl activity::System for Order {
    fn start(setup: &activity::Setup) -> Self {
        Self { stock: setup.inputs["stock"].clone(), count: 0.into() }
    }

    fn send(&mut self, input: &activity::Message, _: &[&str]) -> activity::Reply {
        let is_short = self.count > self.stock || (self.count == self.stock && fault("last one"));
        let output = activity::Message::new;
        activity::Reply::Taken(match input.name.as_str() {
            "Apologize" | "Charge" if is_short => vec![output("soldOut")],
            "Charge" => vec![output("charged").with(self.count.clone())],
            "Ship" => vec![output("shipped")],
            _ => {
                input.args.iter().for_each(|count| self.count = count.clone());
                Vec::new()
            }
        })
    }
}

struct Sender {
    may_retry: bool,
    again: Option<entity::Message>,
}

impl entity::System for Sender {
    fn start(setup: &entity::Setup) -> Self {
        Self { may_retry: setup.has("Retry"), again: None }
    }

    fn send(&mut self, input: &entity::Message, _: &[&str]) -> entity::Reply {
        let output = match input.name.as_str() {
            "Request" => entity::Message::new("Data").with(0).with(input.args[0].clone()).at("line"),
            _ => entity::Message::new("Confirm").at(if fault("wrong gate") { "line" } else { "user" }),
        };
        self.again = self.may_retry.then(|| output.clone());
        entity::Reply::Taken(vec![output])
    }

    /// The parallel outputs come in the order that is not the written one.
    fn expire(&mut self, _: &entity::Timer) -> Vec<entity::Message> {
        let last = ["Reset", "Abort"].into_iter().skip(usize::from(fault("no reset"))).map(entity::Message::new);
        self.again.take().map_or_else(|| last.collect(), |again| vec![again])
    }
}

struct Odd(bool);

impl odd::System for Odd {
    fn start(setup: &odd::Setup) -> Self {
        Self(setup.has("\"G"))
    }

    fn send(&mut self, input: &odd::Message, _: &[&str]) -> odd::Reply {
        match (input.name.as_str(), self.0) {
            ("\"\\ {x} é", true) => odd::Reply::Taken(vec![odd::Message::new("}\n")]),
            (name, has) if (name == "fn" && !has) || fault("takes all") => odd::Reply::Taken(Vec::new()),
            _ => odd::Reply::Refused,
        }
    }
}

/// Its outputs come by themselves, the last of the list first.
struct Echo(Vec<echo::Message>);

impl echo::System for Echo {
    fn start(_: &echo::Setup) -> Self {
        Self(Vec::new())
    }

    fn send(&mut self, input: &echo::Message, _: &[&str]) -> echo::Reply {
        let output = echo::Message::new;
        if input.name == "Ask" {
            self.0 = vec![output("Offer").with(7), output("Noise").at("h")];
        } else {
            assert_eq!(*input, output("Take").with(7).at("g"));
            self.0 = fault("both").then(|| output("Yes")).into_iter().chain([output("No")]).collect();
        }
        echo::Reply::Taken(Vec::new())
    }

    fn receive(&mut self) -> Option<echo::Message> {
        self.0.pop()
    }
}

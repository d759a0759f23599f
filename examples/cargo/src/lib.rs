//! A turnstile's controller, for every product of the line.

/// What a turnstile is fitted with.
pub struct Fittings {
    pub coins: bool,
    pub cards: bool,
    pub alarm: bool,
}

pub struct Turnstile {
    fittings: Fittings,
    is_free: bool,
}

/// The turnstile cannot take that now.
pub struct Rejected;

/// What the controller tells the hardware to do, if anything.
pub type Signal = Result<Option<&'static str>, Rejected>;

const FARE: i64 = 3;

impl Turnstile {
    pub fn new(fittings: Fittings) -> Self {
        Self { fittings, is_free: false }
    }

    pub fn coin(&mut self) -> Signal {
        if !self.fittings.coins {
            return Err(Rejected);
        }
        Ok(Some(if std::mem::replace(&mut self.is_free, true) { "refund" } else { "release" }))
    }

    pub fn card(&mut self, credit: i64) -> Signal {
        if !self.fittings.cards || self.is_free {
            return Err(Rejected);
        }
        self.is_free = credit >= FARE;
        Ok(Some(if self.is_free { "release" } else { "decline" }))
    }

    pub fn push(&mut self) -> Signal {
        Ok(if std::mem::take(&mut self.is_free) { Some("lock") } else { self.fittings.alarm.then_some("alarm") })
    }
}

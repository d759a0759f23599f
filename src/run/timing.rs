//! Time as a tester knows it: only ever between two bounds.

use std::time::Duration;

/// No wait is longer, which keeps sums of waits far from overflowing.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// How long a run waits.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// For an answer, or for the outputs of an internal step.
    pub timeout: Duration,
    /// For an adapter's first answer, if that is longer.
    pub start: Duration,
    /// How much later than the model says a timer may be seen to expire.
    pub slack: Duration,
    /// For an output that may or may not come, such as a stray one at the end of a test. The default goes by the model.
    pub settle: Option<Duration>,
    /// What the model's timers are multiplied by.
    pub scale: f64,
}

impl Timing {
    /// Words for a timer that expired too soon. What was expected is in the model's time, so this gives that too.
    pub fn too_soon(self, real: Duration) -> String {
        match Duration::try_from_secs_f64(real.as_secs_f64() / self.scale) {
            Ok(scaled) if self.scale != 1.0 => {
                format!(" after only {}ms, which was {real:.1?} in real time", scaled.as_millis())
            }
            _ => format!(" after only {real:.1?}"),
        }
    }
}

/// When something happened, counted from the start of a test, or how long a timer may run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Window {
    pub earliest: Duration,
    pub latest: Duration,
}

impl Window {
    /// A timer's range, in real time.
    pub fn of_timer(min_ms: f64, max_ms: f64, scale: f64) -> Self {
        let real =
            |ms: f64| Duration::try_from_secs_f64((ms * scale / 1000.0).max(0.0)).unwrap_or(LONGEST).min(LONGEST);
        Self { earliest: real(min_ms), latest: real(max_ms) }
    }

    pub fn not_before(self, other: Self) -> Self {
        Self { earliest: self.earliest.max(other.earliest), latest: self.latest.max(other.latest) }
    }

    /// When a timer that started in this window expires.
    pub fn after(self, timer: Self) -> Self {
        Self { earliest: self.earliest + timer.earliest, latest: self.latest + timer.latest }
    }
}

/// Reads `500ms`, `2s`, `1.5min`, or a number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 0.001), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size));
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.map(|duration| duration.min(LONGEST)).ok_or("expected a time such as 500ms, 10s or 2min")
}

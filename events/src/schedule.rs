//! Cron schedules, read in a named time zone.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::Invalid;

/// The times at which a reminder recurs.
///
/// A time of day that summer time skips comes at the end of the gap, and one that it repeats comes
/// once. A schedule with `*` or a step in its hours or minutes follows elapsed time instead.
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

impl Schedule {
    /// Reads a cron expression, and looks its zone up.
    pub fn parse(schedule: &str, zone: &str) -> Result<Self, Invalid> {
        // The parser's default would skip `30 2,14 * * *` in spring, and double it in autumn.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(schedule).map_err(|error| {
            let hint = "its fields are minute, hour, day, month and weekday, as in `0 9 * * MON`";
            Invalid::new(format!("the schedule is not a cron expression ({error}); {hint}"))
                .with_source(error)
        })?;
        let unknown = || {
            let hint = "write it as Europe/Oslo or UTC, and check that tzdata is installed";
            Invalid::new(format!("the time zone {zone:?} is not known; {hint}"))
        };
        let zone = TimeZone::get(zone).map_err(|error| unknown().with_source(error))?;
        if zone.is_unknown() {
            return Err(unknown());
        }
        Ok(Self { cron, zone })
    }

    /// The first time after this one, if there is any.
    pub fn after(&self, time: Timestamp) -> Option<Timestamp> {
        let second =
            Timestamp::from_second(time.as_second()).ok()?.to_zoned_datetime(self.zone.clone());
        self.cron.find_next_occurrence(&second, false).ok().map(|next| next.timestamp())
    }
}

//! Cron schedules, read in a named time zone.

use std::cmp::Ordering;

use croner::errors::CronError;
use croner::parser::{CronParser, FixedTimeRule};
use croner::{CivilDate, CivilDateTime, CivilTime, Cron, CronDateTime, Resolution, Weekday};
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, Zoned};
use mnemolog_events::Invalid;

/// The times at which a reminder recurs.
///
/// A time of day that summer time skips comes at the end of the gap, and one that it repeats comes
/// once. A schedule with `*` or a step in its hours or minutes follows elapsed time instead.
pub(super) struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

impl Schedule {
    pub fn parse(schedule: &str, zone: &str) -> Result<Self, Invalid> {
        // The parser's default would skip `30 2,14 * * *` in spring, and double it in autumn.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(schedule).map_err(|error| {
            let hint = "its fields are minute, hour, day, month and weekday, as in `0 9 * * MON`";
            Invalid::new(format!("the schedule is not a cron expression ({error}); {hint}"))
        })?;
        let zone = TimeZone::get(zone).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
            let hint = "write it as Europe/Oslo or UTC, and check that tzdata is installed";
            Invalid::new(format!("the time zone {zone:?} is not known; {hint}"))
        })?;
        Ok(Self { cron, zone })
    }

    /// The first time after this one, if there is any.
    pub fn after(&self, time: Timestamp) -> Option<Timestamp> {
        let second = Timestamp::from_second(time.as_second()).ok()?.to_zoned(self.zone.clone());
        self.cron.find_next_occurrence(&Local(second), false).ok().map(|next| next.0.timestamp())
    }
}

/// A time as the cron library asks for it. Its own adapter is for another major version of jiff.
#[derive(Clone)]
struct Local(Zoned);

impl CronDateTime for Local {
    fn to_civil(&self) -> CivilDateTime {
        let Self(at) = self;
        let date = CivilDate::from_ymd_opt(at.year().into(), at.month() as u32, at.day() as u32);
        let time =
            CivilTime::from_hms_opt(at.hour() as u32, at.minute() as u32, at.second() as u32);
        let (date, time) = date.zip(time).expect("jiff's fields are in range");
        CivilDateTime::new(date, time)
    }

    fn civil_weekday(&self) -> Weekday {
        Weekday::from_days_from_sunday(self.0.weekday().to_sunday_zero_offset() as u32)
    }

    fn resolve_civil(&self, at: CivilDateTime) -> Result<Resolution<Self>, CronError> {
        let year = at.year().try_into().map_err(|_| CronError::InvalidDate)?;
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|field| field as i8);
        let civil = DateTime::new(year, month, day, hour, minute, second, 0);
        let at = self.0.time_zone().to_ambiguous_zoned(civil.map_err(|_| CronError::InvalidDate)?);
        let local = |at: Result<Zoned, _>| at.map(Self).map_err(|_| CronError::InvalidTime);
        Ok(match at.offset() {
            AmbiguousOffset::Gap { .. } => Resolution::Gap,
            AmbiguousOffset::Unambiguous { .. } => Resolution::Single(local(at.earlier())?),
            AmbiguousOffset::Fold { .. } => {
                Resolution::Ambiguous(local(at.clone().earlier())?, local(at.later())?)
            }
        })
    }

    fn checked_add_seconds(&self, seconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_secs(seconds)).ok().map(Self)
    }

    fn cmp_instant(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

//! The English words that say something of a text's form: its dates, numbers and pronouns.

/// A stretch of time that words can name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Day,
    Week,
    Weekend,
    Month,
    Year,
}

/// What a token means for finding dates and [`Traits`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    Other,
    /// May appear inside a date, as "of" does, and is skipped.
    Filler,
    /// Digits, as in "9" or "9th".
    Number(u16),
    /// A number in words.
    Count(u8),
    /// "A" or "an".
    One,
    /// A month, from 1, and whether the word can mean nothing else.
    Month(i8, bool),
    /// From 0 for Monday.
    Weekday(i8),
    /// So many days from today.
    Day(i8),
    /// "Last", "this" or "next".
    Step(i8),
    Unit(Unit),
    Night,
    Ago,
    Before,
    In,
    On,
    /// Speaks of time, but names none.
    Lately,
    /// Marks a habit, a preference or a standing instruction.
    Lasting,
    FirstPerson,
    SecondPerson,
}

impl Cue {
    /// Whether it can be part of a date.
    pub fn is_date(self) -> bool {
        self.is_relative()
            || matches!(self, Self::Number(_) | Self::Count(_) | Self::Month(..) | Self::Weekday(_))
    }

    /// Whether the days that it names depend on when it is said.
    pub fn is_relative(self) -> bool {
        matches!(self, Self::Day(_) | Self::Step(_) | Self::Unit(_) | Self::Night | Self::Ago)
    }

    pub fn of(token: &str) -> Self {
        if token.starts_with(|c: char| c.is_ascii_digit()) {
            let digits = ["st", "nd", "rd", "th"].iter().find_map(|it| token.strip_suffix(it));
            return Self::Number(digits.unwrap_or(token).parse().unwrap_or(u16::MAX));
        }
        match token {
            "of" | "the" | "年" | "月" => Self::Filler,
            "a" | "an" | "one" => Self::One,
            "two" | "couple" | "twice" => Self::Count(2),
            "three" | "few" => Self::Count(3),
            "four" => Self::Count(4),
            "five" => Self::Count(5),
            "six" => Self::Count(6),
            "seven" => Self::Count(7),
            "eight" => Self::Count(8),
            "nine" => Self::Count(9),
            "ten" => Self::Count(10),
            "eleven" => Self::Count(11),
            "twelve" => Self::Count(12),
            "yesterday" => Self::Day(-1),
            "today" | "tonight" => Self::Day(0),
            "tomorrow" => Self::Day(1),
            "last" | "past" => Self::Step(-1),
            "this" => Self::Step(0),
            "next" => Self::Step(1),
            "day" | "days" => Self::Unit(Unit::Day),
            "week" | "weeks" => Self::Unit(Unit::Week),
            "weekend" | "weekends" => Self::Unit(Unit::Weekend),
            "month" | "months" => Self::Unit(Unit::Month),
            "year" | "years" => Self::Unit(Unit::Year),
            "night" | "morning" | "afternoon" | "evening" => Self::Night,
            "ago" => Self::Ago,
            "before" => Self::Before,
            "in" | "during" => Self::In,
            "on" => Self::On,
            "recently" | "lately" | "since" => Self::Lately,
            "always" | "never" | "usually" | "prefer" | "prefers" | "preferred" | "preference"
            | "favorite" | "favourite" => Self::Lasting,
            "i" | "me" | "my" | "we" | "our" => Self::FirstPerson,
            "you" | "your" => Self::SecondPerson,
            _ => calendar_name(token).unwrap_or(Self::Other),
        }
    }
}

fn calendar_name(token: &str) -> Option<Cue> {
    #[rustfmt::skip]
    const MONTHS: [&str; 12] = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september",
        "october", "november", "december",
    ];
    const WEEKDAYS: [&str; 7] =
        ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    let is_short = matches!(token, "sept" | "tues" | "thurs") || token.len() == 3;
    let names = |name: &&str| *name == token || (is_short && name.starts_with(token));
    if let Some(month) = MONTHS.iter().position(names) {
        return Some(Cue::Month(month as i8 + 1, !is_short && token != "march"));
    }
    let weekday = WEEKDAYS.iter().position(names).filter(|_| !matches!(token, "sat" | "sun"));
    weekday.map(|weekday| Cue::Weekday(weekday as i8))
}

/// What sort of text a memory is, as bits. A question can ask for some of them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traits(pub u8);

impl Traits {
    /// It asks a question.
    pub const ASKS: u8 = 1;
    /// It has more first-person than second-person pronouns.
    pub const PERSONAL: u8 = 2;
    pub const TIME: u8 = 4;
    pub const NUMBER: u8 = 8;
    /// It has a capital or a quotation within a sentence.
    pub const NAME: u8 = 16;
    /// It states a habit, a preference or a standing instruction.
    pub const LASTING: u8 = 32;

    pub fn of(text: &str, cues: &[Cue]) -> Self {
        let mut traits = 0;
        let mut first_person_lead = 0_i32;
        for cue in cues {
            match cue {
                Cue::Lasting => traits |= Self::LASTING,
                Cue::FirstPerson => first_person_lead += 1,
                Cue::SecondPerson => first_person_lead -= 1,
                Cue::Number(_) | Cue::Count(_) => traits |= Self::NUMBER,
                Cue::Unit(Unit::Day) | Cue::Step(0) | Cue::Month(_, false) => {}
                Cue::Unit(_) | Cue::Step(_) | Cue::Month(..) | Cue::Weekday(_) | Cue::Day(_) => {
                    traits |= Self::TIME;
                }
                Cue::Ago | Cue::Lately => traits |= Self::TIME,
                _ => {}
            }
        }
        let names = text.as_bytes().windows(4).any(|bytes| match *bytes {
            [b'a'..=b'z', b' ', b'I', after] => after.is_ascii_alphabetic(),
            [b'a'..=b'z', b' ', b'A'..=b'Z' | b'"', _] => true,
            _ => false,
        });
        let asks = text.contains('?') || text.contains('？');
        let found =
            [(asks, Self::ASKS), (first_person_lead > 0, Self::PERSONAL), (names, Self::NAME)];
        Self(found.iter().filter(|it| it.0).fold(traits, |traits, it| traits | it.1))
    }

    pub fn has(self, any_of: u8) -> bool {
        self.0 & any_of != 0
    }
}

//! The pattern language of the vocabulary. `docs/consolidation.md` describes it.

use super::lexicon::{ClassId, Lexicon};
use super::tokens::words_of;

/// What a pattern follows in a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Anchor {
    /// A person who is the clause's subject.
    Person,
    /// `it`: a project or a part of one, or the people who work on it.
    Project,
    /// `my`: a possessive.
    Owner,
    /// `^`: the start of a clause.
    Clause,
    /// `>`: anything.
    Anywhere,
}

/// A verb in the present tense.
#[derive(Clone, Debug)]
pub(super) struct Verb {
    pub base: String,
    pub third: String,
    pub gerunds: [String; 3],
    /// Whether "am living" says as much as "live". "Am drinking" does not.
    pub progressive: bool,
}

impl Verb {
    fn new(base: &str, progressive: bool) -> Self {
        let last = base.chars().next_back().unwrap_or_default();
        let third = match base.strip_suffix('y') {
            Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
            _ if base.ends_with(['s', 'x', 'o', 'h']) => format!("{base}es"),
            _ => format!("{base}s"),
        };
        let stem = base.strip_suffix('e').unwrap_or(base);
        let gerunds = [format!("{base}ing"), format!("{stem}ing"), format!("{base}{last}ing")];
        Self { base: base.into(), third, gerunds, progressive }
    }
}

/// One way to match a step that captures nothing.
#[derive(Clone, Debug)]
pub(super) enum Atom {
    Words(Vec<String>),
    Verb(Verb),
    Class(ClassId),
    Number,
    /// `.`: the end of the clause.
    Stop,
}

/// What a capture accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// An entry of a class, with its version if one follows.
    Entry(ClassId),
    /// A noun phrase that ends in an entry of a class.
    EndingIn(ClassId),
    /// A noun phrase that starts with an entry of a class.
    StartingWith(ClassId),
    /// Capitalized words, or words that are not ordinary English.
    Name,
    /// Capitalized words only.
    Capitalized,
    /// A name that cannot be taken for a verb.
    Person,
    Phrase,
    /// A noun phrase, with any "in ..." or "with ..." after it.
    Qualified,
    /// A phrase that starts with a gerund.
    Activity,
    Number,
    /// A title in quotes, or a word in backticks.
    Quoted,
    /// The rest of the clause.
    Text,
    /// The same, if it has a technical term.
    Technical,
    /// The path of a file or a folder.
    Path,
}

/// What a capture is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    Value,
    /// The value that it replaces.
    Old,
    /// Fills `{key}` in the attribute's name and sentence.
    Key,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Any {
        atoms: Vec<Atom>,
        optional: bool,
    },
    /// The first of several choices that fits. Each is one shape, or several in a row.
    Capture(Slot, Vec<Vec<Shape>>),
    /// `-`: none of these starts here, or later in the same noun phrase.
    Not(Vec<Atom>),
    /// `...`: a few words of the same clause, or none.
    Gap,
    /// `$`: no further word of a noun phrase.
    Edge,
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub anchor: Anchor,
    pub steps: Vec<Step>,
    /// `!`: whether it counts only in a clause with a cue of change.
    pub needs_change: bool,
}

/// Finds the classes that a name stands for: its own, and those of its kinds.
pub(super) type Classes<'a> = &'a dyn Fn(&str) -> Result<Vec<ClassId>, String>;

impl Pattern {
    pub fn parse(source: &str, classes: Classes<'_>) -> Result<Self, String> {
        let needs_change = source.ends_with(" !");
        let mut parts = source.trim_end_matches(" !").split_whitespace().peekable();
        let anchor = match parts.next_if(|part| ["it", "my", "^", ">"].contains(part)) {
            Some("it") => Anchor::Project,
            Some("my") => Anchor::Owner,
            Some("^") => Anchor::Clause,
            Some(_) => Anchor::Anywhere,
            None => Anchor::Person,
        };
        let steps: Result<Vec<_>, _> = parts.map(|part| step(part, classes)).collect();
        match steps {
            Ok(steps) if !steps.is_empty() => Ok(Self { anchor, steps, needs_change }),
            Ok(_) => Err("a pattern is empty".into()),
            Err(why) => Err(format!("in the pattern \"{source}\", {why}")),
        }
    }

    pub fn captures(&self, slot: Slot) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Capture(it, _) if *it == slot))
    }

    /// The words that a match can start with, unless they are too many to list.
    pub fn first_words(&self, lexicon: &Lexicon) -> Option<Vec<String>> {
        let mut words = Vec::new();
        for step in &self.steps {
            let Step::Any { atoms, optional } = step else { return None };
            for atom in atoms {
                match atom {
                    Atom::Words(phrase) => words.push(phrase.first()?.clone()),
                    Atom::Verb(verb) => {
                        words.extend([verb.base.clone(), verb.third.clone(), "be".into()]);
                        words.extend(verb.gerunds.clone());
                    }
                    Atom::Number | Atom::Stop => return None,
                    Atom::Class(class) => words.extend(lexicon[*class].first_words()?),
                }
            }
            if !optional {
                return Some(words);
            }
        }
        None
    }
}

fn step(part: &str, classes: Classes<'_>) -> Result<Step, String> {
    if let Some(inner) = part.strip_prefix('{') {
        let inner = inner.strip_suffix('}').ok_or("a brace is not closed")?;
        let (slot, shapes) = match inner.split_once(':') {
            None => (Slot::Value, inner),
            Some(("old", shapes)) => (Slot::Old, shapes),
            Some(("key", shapes)) => (Slot::Key, shapes),
            Some((other, _)) => return Err(format!("{other} is neither old nor key")),
        };
        let shapes: Result<Vec<_>, _> =
            shapes.split('|').map(|it| sequences(it, classes)).collect();
        return Ok(Step::Capture(slot, shapes?.concat()));
    }
    let choices = match part {
        "..." => return Ok(Step::Gap),
        "$" => return Ok(Step::Edge),
        _ => part.strip_suffix('?').unwrap_or(part),
    };
    Ok(match choices.strip_prefix('-') {
        Some(choices) => Step::Not(atoms(choices, classes)?),
        None => Step::Any { atoms: atoms(choices, classes)?, optional: choices != part },
    })
}

fn atoms(choices: &str, classes: Classes<'_>) -> Result<Vec<Atom>, String> {
    let mut atoms = Vec::new();
    for choice in choices.split('|') {
        match choice.split_at_checked(1) {
            Some(("@", class)) => atoms.extend(classes(class)?.into_iter().map(Atom::Class)),
            Some(("~", verb)) => atoms.push(Atom::Verb(Verb::new(verb, true))),
            Some(("+", verb)) => atoms.push(Atom::Verb(Verb::new(verb, false))),
            _ if choice == "." => atoms.push(Atom::Stop),
            _ if choice == "number" => atoms.push(Atom::Number),
            _ if [",", ":", "'s"].contains(&choice) => atoms.push(Atom::Words(vec![choice.into()])),
            _ => match words_of(&choice.replace('_', " ")) {
                words if words.is_empty() => return Err("a choice is empty".into()),
                words => atoms.push(Atom::Words(words)),
            },
        }
    }
    Ok(atoms)
}

fn sequences(names: &str, classes: Classes<'_>) -> Result<Vec<Vec<Shape>>, String> {
    names.split('+').try_fold(vec![Vec::new()], |heads: Vec<Vec<Shape>>, name| {
        let shapes = shape(name, classes)?;
        Ok(heads
            .iter()
            .flat_map(|head| shapes.iter().map(|&it| [&head[..], &[it]].concat()))
            .collect())
    })
}

fn shape(name: &str, classes: Classes<'_>) -> Result<Vec<Shape>, String> {
    let each =
        |class, shape: fn(ClassId) -> Shape| Ok(classes(class)?.into_iter().map(shape).collect());
    if let Some(class) = name.strip_prefix("*@") {
        return each(class, Shape::EndingIn);
    }
    if let Some(class) = name.strip_prefix('@') {
        return match class.strip_suffix('*') {
            Some(class) => each(class, Shape::StartingWith),
            None => each(class, Shape::Entry),
        };
    }
    Ok(vec![match name {
        "name" => Shape::Name,
        "Name" => Shape::Capitalized,
        "person" => Shape::Person,
        "phrase" => Shape::Phrase,
        "qualified" => Shape::Qualified,
        "activity" => Shape::Activity,
        "number" => Shape::Number,
        "text" => Shape::Text,
        "technical" => Shape::Technical,
        "path" => Shape::Path,
        "quoted" => Shape::Quoted,
        _ => return Err(format!("{name} is no kind of capture")),
    }])
}

//! From arguments to what is to be read or forgotten.

use std::collections::BTreeMap;

use mnemolog::{
    Context, Drift, Facts, Forget, Id, Kind, Listing, Metadata, Name, Notes, Query, Ranking, Role,
    Timestamp,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arguments::{Arguments, Parsed, Vector, apply};
use crate::call::invalid;

/// Applies the filters that recall and listings share.
macro_rules! filtered {
    ($given:ident => $builder:expr) => {{
        let builder = apply!($given => $builder; kind[Kind], session: String, scope: String,
            all_scopes, since: Timestamp, until: Timestamp, role: Role, speaker: String,
            task: String, outcome: String);
        let fields = $given.or_default::<Metadata>("metadata")?.into_iter();
        fields.fold(builder, |builder, (name, value)| builder.metadata(name, value))
    }};
}

pub fn query(given: &Arguments<'_>) -> PyResult<Query> {
    let query = Query::new(given.need::<String>("query")?);
    let query = apply!(given => query; limit: usize, vector: Vector, floor: f32, exact, explain,
        shared[String]);
    let query = query.ranking(ranking(given)?);
    given.finish(filtered!(given => query))
}

fn ranking(given: &Arguments<'_>) -> PyResult<Ranking> {
    let mut ranking = match given.take::<String>("ranking")?.as_deref() {
        None | Some("default") => Ranking::default(),
        Some("balanced") => Ranking::balanced(),
        Some("vectors_only") => Ranking::vectors_only(),
        _ => return Err(invalid("the ranking must be one of: default, balanced, vectors_only")),
    };
    if let Some(Parsed::<BTreeMap<String, f32>>(weights)) = given.take("weights")? {
        for (signal, weight) in weights {
            ranking = ranking.weight(signal.parse().map_err(invalid)?, weight);
        }
    }
    Ok(ranking)
}

pub fn listing(given: &Arguments<'_>) -> PyResult<Listing> {
    let listing = apply!(given => Listing::new(); limit: usize, newest_first, after: Id);
    given.finish(filtered!(given => listing))
}

pub fn context(given: &Arguments<'_>) -> PyResult<Context> {
    let context = Context::new(given.need::<String>("query")?);
    given.finish(apply!(given => context; budget: usize, session: String, scope: String,
        shared[String], vector: Vector, without_folding))
}

pub fn facts(given: &Arguments<'_>) -> PyResult<Facts> {
    given.finish(apply!(given => Facts::new(); subject: String, attribute: String, scope: String,
        all_scopes, as_of: Timestamp, known_at: Timestamp, all, after: Id, limit: usize))
}

pub fn drift(given: &Arguments<'_>) -> PyResult<Drift> {
    let drift = Drift::sessions(given.need("sessions")?);
    given.finish(apply!(given => drift; scope: String, shared[String]))
}

pub fn name(given: &Arguments<'_>) -> PyResult<Name> {
    Ok(apply!(given => Name::new(given.need::<String>("name")?); scope: String))
}

pub fn notes(given: &Arguments<'_>) -> PyResult<Notes> {
    let notes = Notes::prefix(given.need::<String>("prefix")?);
    given.finish(apply!(given => notes; limit: usize, reverse, without_content, after: String, scope: String))
}

pub fn forget(given: &Arguments<'_>) -> PyResult<Forget> {
    let targets = [
        given.take::<Vec<Id>>("memories")?.map(Forget::memories),
        given.take::<String>("key")?.map(Forget::key),
        given.take::<String>("session")?.map(Forget::session),
        given.take::<String>("matching")?.map(Forget::matching),
        given.or_default::<bool>("all")?.then(Forget::all),
    ];
    let mut targets = targets.into_iter().flatten();
    let (Some(target), None) = (targets.next(), targets.next()) else {
        return Err(PyTypeError::new_err("give one of memories, key, session, matching and all"));
    };
    given.finish(apply!(given => target; defer_purge))
}

//! What a call is, and how one is run by type or by name.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

use crate::arguments::Arguments;
use crate::error::Result;
use crate::reply::{Output, Reply};
use crate::schema::{Describe, Described};
use crate::session::{Effect, Reach, Session};

/// A call is the type of its arguments. Its doc comments go into its schema.
pub trait Call: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: Effect;
    const REACH: Reach;
    type Reply: Reply;

    /// Checks what can be checked without a store, for a caller that would have to make one.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// Carries the call out. Use [`Session::call`], which first checks the effect and the reach.
    fn run(self, session: &Session) -> Result<Self::Reply>;
}

impl Session {
    /// Runs a call, if this session allows it.
    pub fn call<C: Call>(&self, call: C) -> Result<C::Reply> {
        self.permit(C::NAME, C::EFFECT, C::REACH)?;
        call.run(self)
    }
}

/// A call with its type erased, for callers that have a name and JSON.
pub struct Entry {
    pub name: &'static str,
    pub effect: Effect,
    pub reach: Reach,
    arguments: Describe,
    reply: Describe,
    run: fn(&Session, Arguments) -> Result<Output>,
}

impl Entry {
    pub const fn of<C: Call>() -> Self {
        Self {
            name: C::NAME,
            effect: C::EFFECT,
            reach: C::REACH,
            arguments: SchemaGenerator::root_schema_for::<C>,
            reply: C::Reply::schema,
            run: |session, arguments| session.call(arguments.decode::<C>()?).map(Reply::output),
        }
    }

    pub fn run(&self, session: &Session, arguments: impl Into<Arguments>) -> Result<Output> {
        (self.run)(session, arguments.into())
    }

    /// The JSON Schema of the arguments. It has no references, which some MCP clients ignore.
    pub fn arguments_schema(&self) -> Schema {
        let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
        (self.arguments)(&mut settings.into_generator())
    }

    /// The JSON Schema of the reply. Each kind of result is a named entry of `$defs`.
    pub fn reply_schema(&self) -> Schema {
        let mut generator = SchemaSettings::draft2020_12().into_generator();
        let mut schema = (self.reply)(&mut generator);
        schema.insert("$defs".into(), generator.take_definitions(true).into());
        schema
    }
}

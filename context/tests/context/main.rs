//! What a packed prompt promises.

mod budget;
mod layout;
mod memories;
mod turns;

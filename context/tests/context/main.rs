//! What a packed prompt promises.

mod budget;
mod dialogue;
mod layout;
mod memories;
mod turns;

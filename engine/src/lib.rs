//! An embedded, event-sourced memory database for AI agents.

//! The mnemolog command and its MCP server.

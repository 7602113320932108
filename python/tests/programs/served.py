"""A WSGI application that takes one turn of the thread in its path."""

import json
import os

from langgraph.graph import START, MessagesState, StateGraph

import mnemolog
from mnemolog.langgraph import Hooks, Saver, Store

memory = mnemolog.Store()
# With --preload, workers then inherit a loaded model, an open user and a running thread.
memory.user("ana").remember("The server has started", key="started")
hooks = Hooks(memory, user="{0}")


def reply(state, config, store):
    id = config["configurable"]["thread_id"]
    store.put(tuple(id.split(":")), str(len(state["messages"])), {"worker": os.getpid()})
    return {"messages": [("assistant", "Noted")]}


builder = StateGraph(MessagesState).add_sequence([reply, hooks.record]).add_edge(START, "reply")
graph = builder.compile(checkpointer=Saver(memory), store=Store(memory))


def app(environ, start_response):
    config = {"configurable": {"thread_id": environ["PATH_INFO"][1:]}}
    state = graph.invoke({"messages": [("user", "Hello")]}, config)
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"worker": os.getpid(), "messages": len(state["messages"])}).encode()]

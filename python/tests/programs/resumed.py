"""A graph that waits to be killed in its second step, unless it is being resumed."""

import operator
import sys
import time
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

from mnemolog.langgraph import Saver

folder, mode = sys.argv[1:]


class State(TypedDict):
    steps: Annotated[list, operator.add]


def step(name):
    def run(state):
        print(name, flush=True)
        if (mode, name) == ("start", "act"):
            time.sleep(600)
        return {"steps": [name]}

    return name, run


builder = StateGraph(State).add_sequence([step("plan"), step("act"), step("report")])
graph = builder.add_edge(START, "plan").compile(checkpointer=Saver(folder))
start = {"steps": []} if mode == "start" else None
print(graph.invoke(start, {"configurable": {"thread_id": "ana:1"}}, durability="sync")["steps"])

const PAGE_ROWS = 100;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const memories = new Map(data.memories.map((memory) => [memory.id, memory]));
let words = [];

// Strings become text nodes, so nothing in a memory is ever parsed as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const day = (time) => time.split("T")[0];
const minute = (time) => `${day(time)} ${time.split("T")[1].slice(0, 5)}`;
const facet = (text, className = "") => text && element("bdi", { className }, text);
const link = (id) => element("a", { href: `#${id}`, className: "quiet" }, id);
const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

function newestFirst(items) {
  const timed = items.map((item) => [Date.parse(item.at), item]).reverse();
  return timed.sort((a, b) => b[0] - a[0]).map(([, item]) => item);
}

const searchable = new Map();
function matches(item) {
  if (words.length === 0) return true;
  if (!searchable.has(item)) {
    const leaves = (value) => (value && typeof value === "object" ? Object.values(value).flatMap(leaves) : [value]);
    searchable.set(item, leaves({ ...item, vector: null, recorded: null }).join("\n").toLowerCase());
  }
  return words.every((word) => searchable.get(item).includes(word));
}

function highlighted(text) {
  if (words.length === 0) return [text];
  const any = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const parts = text.split(new RegExp(`(${any})`, "gi"));
  return parts.map((part, place) => (place % 2 ? element("mark", {}, part) : part));
}

// Its content is built when it is first opened.
function folded(title, content, open) {
  const details = element("details", { open }, element("summary", {}, title));
  const fill = () => details.open && details.childElementCount === 1 && details.append(content());
  details.ontoggle = fill;
  fill();
  return details;
}

function fields(item) {
  const rows = Object.entries(item).filter(([name, value]) => name !== "text" && value !== null && shown(value) !== "[]");
  return element("dl", {}, rows.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, shown(value))]));
}

// Shows a long list a page at a time.
function paged(items, render) {
  const rows = element("div");
  let next = 0;
  const show = (count) => {
    for (const end = Math.min(next + count, items.length); next < end; next++) {
      rows.append(...[render(items[next], items[next - 1])].flat().filter(Boolean));
    }
    buttons.hidden = next === items.length;
  };
  const buttons = element(
    "div",
    {},
    element("button", { onclick: () => show(PAGE_ROWS) }, "Show more"),
    element("button", { onclick: () => show(items.length) }, `Show all ${number(items.length)}`),
  );
  show(PAGE_ROWS);
  return element("div", {}, rows, buttons);
}

function source(id) {
  const gone = element("article", { className: "quiet" }, `${id} has expired, or is outside this export`);
  return memories.has(id) ? card(memories.get(id)) : gone;
}

function card(memory, open = false) {
  const held = memory.valid_until ? `${day(memory.at)} to ${day(memory.valid_until)}` : `since ${day(memory.at)}`;
  const calls = (memory.tool_calls ?? []).map((call) => `${call.name} ${call.arguments}`);
  const steps = (memory.steps ?? []).map((step, place) => `${place + 1}. ${step}`);
  const text = [memory.text, ...calls, ...steps].filter(Boolean).join("\n");
  const sources = memory.sources ?? [];
  return element(
    "article",
    {},
    element(
      "div",
      { className: "facets quiet" },
      facet(memory.role ?? memory.kind, "tag"),
      facet(memory.status, `tag ${memory.status}`),
      facet(memory.speaker ?? memory.name),
      facet(memory.version && `version ${memory.version}`),
      facet(memory.kind === "fact" ? held : minute(memory.at)),
      facet(memory.session && `session ${memory.session}`),
      facet(memory.scope && `scope ${memory.scope}`),
      link(memory.id),
    ),
    element("p", { className: "text" }, highlighted(text)),
    sources.length > 0 && folded(counted(sources.length, "source"), () => paged(sources, source), open),
    open && fields(memory),
  );
}

function timelineRow(memory, previous) {
  const startsDay = !previous || day(previous.at) !== day(memory.at);
  return [startsDay && element("h2", {}, day(memory.at)), card(memory)];
}

function historyRow(history) {
  const { subject, attribute } = history[0];
  const title = element("h2", {}, facet(subject), " · ", facet(attribute.replaceAll("_", " ")));
  return element("section", {}, title, paged(history, (fact) => card(fact)));
}

function erasureRow(receipt) {
  const counts = Object.entries(receipt.counts ?? {}).filter(([, count]) => count > 0);
  const gone = counts.map(([kind, count]) => counted(count, kind, kind === "summary" ? "summaries" : undefined));
  const state = receipt.purged ? facet("purged from the files", "current") : facet("purge pending", "proposed");
  return element(
    "article",
    {},
    element("div", { className: "facets quiet" }, facet("erasure", "tag"), facet(minute(receipt.at)), state, facet(`receipt ${receipt.id}`)),
    element("p", { className: "text" }, `Erased ${gone.join(", ") || "records that held no memory"}`),
  );
}

function graphView(facts) {
  const choose = (name) => {
    byId("search").value = name.slice(0, 200);
    render();
  };
  const note = facts.length > GRAPH.mostEdges ? `Showing ${GRAPH.mostEdges} of them. ` : "";
  return element("div", {}, drawGraph(facts, choose), element("p", { className: "quiet" }, `${note}Search, or choose a name, to narrow the graph.`));
}

const timeline = newestFirst(data.memories);
const facts = timeline.filter((memory) => memory.kind === "fact");
const histories = grouped(facts, (fact) => JSON.stringify([fact.subject.toLowerCase(), fact.attribute]));
const views = {
  timeline: { title: "Timeline", items: timeline, draw: (found) => paged(found, timelineRow) },
  facts: {
    title: "Facts",
    items: facts,
    // A fact that matches is shown with its whole history.
    draw: () => paged(histories.filter((history) => history.some(matches)), historyRow),
  },
  graph: { title: "Graph", items: facts.filter((fact) => fact.status === "current"), draw: graphView },
  other: {
    title: "Rules and notes",
    items: timeline.filter((memory) => ["rule", "reminder", "note"].includes(memory.kind)),
    draw: (found) => paged(found, (memory) => card(memory)),
  },
  erasures: { title: "Erasures", items: newestFirst(data.erasures), draw: (found) => paged(found, erasureRow) },
};

function memoryView(memory) {
  const derived = data.memories.filter((other) => other.sources?.includes(memory.id));
  return [card(memory, true), derived.length > 0 && element("h2", {}, "Derived from it"), paged(derived, (other) => card(other))];
}

function render() {
  words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = location.hash.slice(1);
  const memory = memories.get(wanted);
  const name = Object.hasOwn(views, wanted) ? wanted : "timeline";
  const tabs = Object.entries(views).map(([key, { title, items }]) =>
    element(
      "a",
      { href: `#${key}`, ariaCurrent: key === name && !memory ? "page" : null },
      title,
      key !== "graph" && facet(number(items.filter(matches).length), "quiet"),
    ),
  );
  byId("tabs").replaceChildren(...tabs);
  const { items, draw } = views[name];
  const found = items.filter(matches);
  const count = words.length > 0 ? `${number(found.length)} of ${number(items.length)} match.` : "";
  byId("count").textContent = memory ? "" : items.length === 0 ? "There are none." : count;
  byId("view").replaceChildren(element("div", {}, memory ? memoryView(memory) : found.length > 0 && draw(found)));
}

document.title = `Memories of ${data.user}`;
byId("user").textContent = data.user;
byId("about").textContent = `${counted(timeline.length, "memory", "memories")}, exported by mnemolog on ${minute(data.exported)}. Times are UTC.`;
byId("search").oninput = () => (memories.has(location.hash.slice(1)) ? (location.hash = "timeline") : render());
window.onhashchange = render;
render();

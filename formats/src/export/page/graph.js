"use strict";

const GRAPH = { width: 900, row: 30, columns: [110, 390, 700], mostEdges: 200 };

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function shortened(text) {
  const letters = [...text.slice(0, 60)];
  return letters.length > 24 ? letters.slice(0, 23).join("") + "…" : text;
}

// Most subjects are hubs, whose labels would pile up around them. So each fact gets a row of its
// own, in trees that grow to the right. A subject that is reached again is drawn as a leaf.
function layOut(facts) {
  const subjects = new Map(grouped(facts, (fact) => fact.subject.toLowerCase()).map((own) => [own[0].subject.toLowerCase(), own]));
  const undrawn = new Map(subjects);
  const [nodes, edges] = [[], []];
  let rows = 0.5;
  const place = (name, column) => {
    const key = name.toLowerCase();
    const own = (column + 1 < GRAPH.columns.length && undrawn.get(key)) || [];
    if (own.length > 0) undrawn.delete(key);
    const node = { name, isSubject: subjects.has(key), isLeaf: own.length === 0, x: GRAPH.columns[column] };
    const branches = own.map((fact) => ({ from: node, to: place(fact.value, column + 1), label: fact.attribute }));
    node.y = node.isLeaf ? (rows += 1) * GRAPH.row : (branches[0].to.y + branches.at(-1).to.y) / 2;
    nodes.push(node);
    edges.push(...branches);
    return node;
  };
  for (const [key, own] of [...subjects].sort((a, b) => b[1].length - a[1].length)) {
    if (!undrawn.has(key)) continue;
    place(own[0].subject, 0);
    rows += 0.7;
  }
  return { nodes, edges, height: (rows + 0.5) * GRAPH.row };
}

function drawGraph(facts, choose) {
  const { nodes, edges, height } = layOut(facts.slice(0, GRAPH.mostEdges));
  const svg = shape("svg", { viewBox: `0 0 ${GRAPH.width} ${height}`, "aria-label": "Entity graph" });
  for (const { from, to, label } of edges) {
    const bend = from.x + 70;
    svg.append(
      shape("path", { d: `M ${from.x} ${from.y} C ${bend} ${from.y} ${bend} ${to.y} ${bend + 60} ${to.y} H ${to.x}` }),
      shape("text", { x: to.x - 14, y: to.y - 4, class: "edge" }, shortened(label.replaceAll("_", " "))),
    );
  }
  for (const { name, isSubject, isLeaf, x, y } of nodes) {
    const group = shape(
      "g",
      { class: isSubject ? "subject" : "value", tabindex: 0, role: "button" },
      shape("title", {}, name),
      shape("circle", { cx: x, cy: y, r: isSubject ? 7 : 4 }),
      shape("text", isLeaf ? { x: x + 12, y: y + 4 } : { x, y: y + 20, class: "hub" }, shortened(name)),
    );
    group.onclick = () => choose(name);
    group.onkeydown = (event) => event.key === "Enter" && choose(name);
    svg.append(group);
  }
  return svg;
}


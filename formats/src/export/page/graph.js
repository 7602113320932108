"use strict";

const GRAPH = { width: 900, height: 600, margin: 70, mostEdges: 40, steps: 300 };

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

// Facts that link two subjects say most about the graph's shape, so they are drawn first.
function edgesOf(facts) {
  const subjects = new Set(facts.map((fact) => fact.subject.toLowerCase()));
  const links = (fact) => Number(subjects.has(fact.value.toLowerCase()));
  const nodes = new Map();
  const node = (name) => {
    const key = name.toLowerCase();
    if (!nodes.has(key)) nodes.set(key, { name, isSubject: subjects.has(key) });
    return nodes.get(key);
  };
  const edges = [...facts]
    .sort((a, b) => links(b) - links(a))
    .slice(0, GRAPH.mostEdges)
    .map((fact) => ({ from: node(fact.subject), to: node(fact.value), label: fact.attribute }));
  return { nodes: [...nodes.values()], edges };
}

// Nodes repel and edges pull, from a spiral, so that one export always looks the same.
function layOut(nodes, edges) {
  nodes.forEach((node, place) => {
    node.x = Math.sqrt(place) * Math.cos(place * 2.4);
    node.y = Math.sqrt(place) * Math.sin(place * 2.4);
  });
  const push = (a, b, force) => {
    const [x, y] = [a.x - b.x, a.y - b.y];
    const distance = Math.hypot(x, y) || 0.01;
    a.dx += (x / distance) * force(distance);
    a.dy += (y / distance) * force(distance);
  };
  for (let step = GRAPH.steps; step > 0; step--) {
    for (const a of nodes) {
      [a.dx, a.dy] = [-a.x * 0.3, -a.y * 0.3];
      for (const b of nodes) push(a, b, (distance) => 1 / distance);
    }
    for (const { from, to } of edges) {
      push(from, to, (distance) => -distance * distance * 0.3);
      push(to, from, (distance) => -distance * distance * 0.3);
    }
    for (const node of nodes) {
      const scale = Math.min(1, step / GRAPH.steps / 2 / (Math.hypot(node.dx, node.dy) || 1));
      node.x += node.dx * scale;
      node.y += node.dy * scale;
    }
  }
  const height = Math.min(GRAPH.height, 160 + nodes.length * 30);
  for (const [axis, size, margin] of [["x", GRAPH.width, GRAPH.margin + 30], ["y", height, 40]]) {
    const values = nodes.map((node) => node[axis]);
    const [least, span] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
    for (const node of nodes) {
      node[axis] = margin + (span > 1e-6 ? (node[axis] - least) / span : 0.5) * (size - 2 * margin);
    }
  }
  return height;
}

function drawGraph(facts, choose) {
  const { nodes, edges } = edgesOf(facts);
  const height = layOut(nodes, edges);
  const svg = shape("svg", { viewBox: `0 0 ${GRAPH.width} ${height}`, "aria-label": "Entity graph" });
  for (const { from, to } of edges) svg.append(shape("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }));
  for (const { from, to, label } of edges) {
    const at = { x: from.x * 0.45 + to.x * 0.55, y: from.y * 0.45 + to.y * 0.55 };
    svg.append(shape("text", { ...at, class: "edge" }, shortened(label.replaceAll("_", " "))));
  }
  for (const { name, isSubject, x, y } of nodes) {
    const group = shape(
      "g",
      { class: isSubject ? "subject" : "value", tabindex: 0, role: "button" },
      shape("title", {}, name),
      shape("circle", { cx: x, cy: y, r: isSubject ? 8 : 4 }),
      shape("text", { x, y: y - 12 }, shortened(name)),
    );
    group.onclick = () => choose(name);
    group.onkeydown = (event) => event.key === "Enter" && choose(name);
    svg.append(group);
  }
  return svg;
}


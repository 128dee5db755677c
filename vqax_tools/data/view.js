"use strict";
const $ = (selector) => document.querySelector(selector);
const { rows, photos, notes } = JSON.parse($("#data").textContent);
const PAGE = 40;

// Strings among the children become text nodes, so data is never read as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child));
  return node;
}

function groupBy(some, keyOf) {
  const groups = new Map();
  for (const item of some) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

const varied = (groups, keyOf) => groups.filter(([, some]) => new Set(some.map(keyOf)).size > 1);
const decision = (row) => [row.question, row.answer].filter(Boolean).join(" ");

// Each comparison turns rows into titled groups.
const MODES = {
  "All rows": (some) => [["", some]],
  "One question and answer across images": (some) => varied(groupBy(some, decision), (row) => row.photo),
  "One image across questions": (some) => varied(groupBy(some, (row) => `Image ${row.photo}`), decision),
  "Right against wrong answers": (some) =>
    varied(groupBy(some.filter((row) => "right" in row), (row) => `True answer: ${row.answer}`), (row) => row.right)
      .map(([title, group]) => [title, alternate(group)]),
  "Wrong answers": (some) => [["", some.filter((row) => row.right === false)]],
  "Validation's suspects": (some) => [["", some.filter((row) => row.rank).sort((a, b) => a.rank - b.rank)]],
};

function alternate(group) {
  const seen = { true: 0, false: 0 };
  return group.map((row) => [seen[row.right]++, row]).sort((a, b) => a[0] - b[0] || b[1].right - a[1].right).map(([, row]) => row);
}

const layersOf = (row) => ({
  photo: null,
  ...Object.fromEntries(row.masks.map((mask, n) => [`mask ${n + 1}`, mask])),
  ...row.maps,
});

function card(row) {
  const layers = layersOf(row);
  const overlay = element("img", { className: "overlay", alt: "" });
  const photo = photos[row.photo] && element("img", { src: `data:image/jpeg;base64,${photos[row.photo]}`, alt: `Photo ${row.photo}` });
  const stage = element("div", { className: "stage" }, photo, overlay);
  stage.style.aspectRatio = row.aspect;
  const buttons = Object.keys(layers).map((name) => element("button", { onclick: () => show(name) }, name));
  function show(name) {
    overlay.hidden = !layers[name];
    if (layers[name]) overlay.src = `data:image/png;base64,${layers[name]}`;
    for (const button of buttons) button.ariaPressed = button.textContent === (name in layers ? name : "photo");
  }
  show($("#layer").value);
  const verdict = "right" in row ? (row.right ? "right" : "wrong") : "";
  return element("article", {},
    (photo || buttons.length > 1) && stage,
    buttons.length > 1 && element("div", { className: "layers" }, ...buttons),
    element("p", {}, row.question && `${row.question} `, element("b", {}, row.answer)),
    element("ul", {}, ...row.explanations.map((text) => element("li", {}, text))),
    (row.said || row.because) && element("p", { className: `model ${verdict}` },
      `Model${verdict && ` (${verdict})`}: `, element("b", {}, row.said), row.because && ` because ${row.because}`),
    element("small", {}, `${row.part} ${row.id}`, row.rank && ` - suspect ${row.rank}: the ${row.doubt} fits worst`));
}

function plot(title, bars) {
  const most = Math.max(...bars.map(([, count]) => count));
  const columns = bars.map(([label, count]) => {
    const bar = element("div");
    bar.style.height = `${(68 * count) / most}px`;
    return element("div", { className: "bar", title: `${label}: ${count}` }, bar, element("span", {}, `${label}`));
  });
  const caption = element("figcaption", {}, `${title} (tallest: ${most.toLocaleString("en")})`);
  return most > 0 && element("figure", {}, caption, element("div", { className: "bars" }, ...columns));
}

function histogram(values, width, bins) {
  const counts = Array(bins).fill(0);
  for (const value of values) counts[Math.min(bins - 1, Math.floor(value / width))]++;
  return counts.map((count, bin) => [`${bin * width}${bin === bins - 1 ? "+" : ""}`, count]);
}

let waiting = [];
function showMore() {
  $("main").append(...waiting.splice(0, PAGE).map((entry) => (typeof entry === "string" ? element("h2", {}, entry) : card(entry))));
  $("#more").hidden = !waiting.length;
}

function update() {
  const terms = $("#search").value.toLowerCase().split(/\s+/);
  const inPart = (row) => !$("#part").selectedIndex || row.part === $("#part").value;
  const groups = MODES[$("#mode").value](rows.filter((row) => inPart(row) && terms.every((term) => row.text.includes(term))));
  const shown = groups.flatMap(([, some]) => some);
  $("#count").textContent = `${shown.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
  $("#plots").replaceChildren(...[
    plot("Words per explanation", histogram(shown.flatMap((row) => row.lengths), 2, 13)),
    plot("Commonest answers", groupBy(shown, (row) => row.answer).slice(0, 8).map(([answer, some]) => [answer, some.length])),
    plot("Mask coverage, %", histogram(shown.flatMap((row) => row.coverage.map((share) => 100 * share)), 5, 13)),
  ].filter(Boolean));
  waiting = groups.flatMap(([title, some]) => (title ? [`${title} (${some.length})`, ...some] : some));
  $("main").replaceChildren();
  showMore();
}

for (const row of rows) {
  row.text = [row.id, row.photo, decision(row), ...row.explanations, row.said, row.because].join(" ").toLowerCase();
  row.lengths = row.explanations.map((text) => text.trim().split(/\s+/).length);
}
const fill = (select, names) => select.append(...[...new Set(names)].map((name) => element("option", {}, name)));
fill($("#part"), ["All splits", ...rows.map((row) => row.part)]);
fill($("#mode"), Object.keys(MODES).filter((mode) => MODES[mode](rows).some(([, some]) => some.length)));
fill($("#layer"), rows.flatMap((row) => Object.keys(layersOf(row))));
$("#notes").textContent = notes.join(" ");
$("nav").addEventListener("input", update);
$("#more").addEventListener("click", showMore);
update();

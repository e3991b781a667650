// Draws the data blocks that page.py writes. Users' text only ever becomes text nodes, and only ever keys a Map.

const TURNS_PER_PAGE = 200; // a longer conversation is cut into parts of this size
const PARTS_PER_PAGE = 20;
const SUMMARY_ROWS = 6;
const UNNAMED_EMOTION = "emotional";
const HUES = new Map(
  Object.entries({ anger: 25, joy: 90, disgust: 140, surprise: 195, sadness: 255, fear: 310, [UNNAMED_EMOTION]: 280 }),
);
const VERDICT_MARKS = { right: "\u2713", wrong: "\u2717", missed: "\u25cb" };

const byId = (id) => document.getElementById(id);
const grouped = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)].filter(Boolean).sort(new Intl.Collator().compare);
const scored = (text, score) => (score === undefined ? text : `${text} \u00b7 ${score.toFixed(2)}`);

// The data

function readBlocks(kind) {
  return Array.from(document.querySelectorAll(`script[data-${kind}]`), (block) => JSON.parse(block.textContent));
}

function readTurn({ causes = [], causeScores = [], candidates = [], goldCauses = [], ...turn }, index) {
  const pairs = [
    ...causes.map((cause, at) => ({ cause, label: turn.emotion, score: causeScores[at], predicted: true })),
    ...candidates.map(([cause, label, score]) => ({ cause, label, score, predicted: false })),
  ];
  const goldLabel = goldCauses.length ? (turn.goldEmotion ?? UNNAMED_EMOTION) : turn.goldEmotion;
  return { ...turn, number: index + 1, pairs, goldCauses, goldLabel };
}

const [settings] = readBlocks("settings");
const conversations = readBlocks("conversation").map(({ id, turns }) => ({ id, turns: turns.map(readTurn) }));
const allTurns = conversations.flatMap(({ turns }) => turns);
const scoredPairs = allTurns.flatMap(({ pairs }) => pairs).filter(({ score }) => score !== undefined);
const hasGold = allTurns.some(({ goldCauses }) => goldCauses.length);
const speakers = distinct(allTurns.map(({ speaker }) => speaker));
const labels = distinct(
  allTurns.flatMap((turn) => [turn.emotion, hasGold && turn.goldLabel, ...turn.pairs.map(({ label }) => label)]),
);
const startThreshold =
  settings.threshold ?? scoredPairs.reduce((low, { score, predicted }) => (predicted ? Math.min(low, score) : low), 1);
const hues = chooseHues();

// Familiar emotions keep their colour in every corpus; any other label takes the hue furthest from those in use.
function chooseHues() {
  const synonyms = new Map(settings.synonyms);
  const chosen = new Map();
  const clearance = Array(360).fill(180);
  const choose = (label, hue) => {
    chosen.set(label, hue);
    clearance.forEach((gap, at) => (clearance[at] = Math.min(gap, Math.abs(at - hue), 360 - Math.abs(at - hue))));
  };
  for (const label of labels) {
    const name = label.toLowerCase();
    const hue = HUES.get(synonyms.get(name) ?? name);
    if (hue !== undefined && clearance[hue]) choose(label, hue);
  }
  for (const label of labels) if (!chosen.has(label)) choose(label, clearance.indexOf(Math.max(...clearance)));
  return chosen;
}

// What the controls select

const state = { threshold: startThreshold, speaker: undefined, emotion: undefined, search: "" };

// A model need not decode by a plain threshold, so at the starting position its own verdict decides.
function passes({ score, predicted }) {
  if (score === undefined) return true;
  if (state.threshold > startThreshold) return predicted && score >= state.threshold;
  return predicted || (state.threshold < startThreshold && score >= state.threshold);
}

function selectTurn(turn) {
  const passing = turn.pairs.filter(passes);
  const keepsEmotion = passing.some(({ predicted }) => predicted) || passes({ score: turn.score, predicted: true });
  const label = (keepsEmotion && turn.emotion) || passing[0]?.label;
  const wanted = (name) => (state.speaker ?? turn.speaker) === turn.speaker && (state.emotion ?? name) === name;
  const verdictOf = (cause) => (hasGold ? (turn.goldCauses.includes(cause) ? "right" : "wrong") : "");
  const missed = turn.goldCauses.filter((gold) => !passing.some(({ cause }) => cause === gold));
  const pairs = [
    ...passing.map((pair) => ({ ...pair, verdict: verdictOf(pair.cause) })),
    ...missed.map((cause) => ({ cause, label: turn.goldLabel, verdict: "missed" })),
  ].filter((pair) => wanted(pair.label));
  const selected = pairs.length > 0 || (Boolean(label) && wanted(label));
  return { turn, label: selected ? label : undefined, pairs, selected };
}

function selectParts() {
  const found = (text) => text.toLowerCase().includes(state.search);
  const parts = [];
  for (const conversation of conversations) {
    if (!found(conversation.id) && !conversation.turns.some(({ text }) => found(text))) continue;
    for (let start = 0; start < Math.max(conversation.turns.length, 1); start += TURNS_PER_PAGE) {
      const rows = conversation.turns.slice(start, start + TURNS_PER_PAGE).map(selectTurn);
      parts.push({ conversation, start, rows });
    }
  }
  if (!isFiltered()) return parts;
  // A conversation stays whole, because a selected turn's cause can be in another of its parts.
  const kept = new Set(parts.filter(({ rows }) => rows.some((row) => row.selected)).map((part) => part.conversation));
  return parts.filter(({ conversation }) => kept.has(conversation));
}

function isFiltered() {
  return state.speaker !== undefined || state.emotion !== undefined;
}

function paginate(parts) {
  const pages = [[]];
  let turns = 0;
  for (const part of parts) {
    if (pages.at(-1).length === PARTS_PER_PAGE || turns + part.rows.length > TURNS_PER_PAGE) {
      pages.push([]);
      turns = 0;
    }
    pages.at(-1).push(part);
    turns += part.rows.length;
  }
  return pages;
}

function tally(parts) {
  const verdicts = { right: 0, wrong: 0, missed: 0 };
  const flows = new Map(); // (causing speaker, feeling speaker) -> their pairs, by emotion
  for (const { conversation, rows } of parts) {
    for (const { turn, pairs } of rows) {
      for (const { cause, label, verdict } of pairs) {
        if (verdict) verdicts[verdict] += 1;
        if (verdict === "missed") continue;
        const [from, to] = [conversation.turns[cause - 1].speaker, turn.speaker];
        const key = JSON.stringify([from, to]);
        if (!flows.has(key)) flows.set(key, { from, to, total: 0, emotions: new Map() });
        const flow = flows.get(key);
        flow.total += 1;
        flow.emotions.set(label, (flow.emotions.get(label) ?? 0) + 1);
      }
    }
  }
  return { verdicts, flows: [...flows.values()].sort((a, b) => b.total - a.total) };
}

// Drawing

const view = { pages: [], page: 0, flows: [], summaryRows: SUMMARY_ROWS };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

const coloured = (node, label) => styled(node, { "--hue": hues.get(label) });
const labelChip = (label, text) => coloured(element("span", "label", text), label);

function drawCauseChip(conversation, turn, { cause, score, verdict }) {
  const { speaker, text } = conversation.turns[cause - 1];
  const name = cause === turn.number ? "this turn" : `turn ${cause}${speaker ? `, ${speaker}` : ""}`;
  const mark = verdict && `${VERDICT_MARKS[verdict]} ${verdict}: `;
  const chip = element("button", `cause ${verdict}`, mark, scored(name, score));
  chip.title = text;
  chip.addEventListener("click", () => goToTurn(conversation, cause));
  return chip;
}

function drawTurn(conversation, { turn, label, pairs, selected }) {
  const speaker = turn.speaker && element("span", "speaker", turn.speaker);
  const node = element(
    "div",
    "turn",
    element("span", "number", String(turn.number)),
    element("p", "", speaker, element("span", "text", turn.text)),
  );
  node.tabIndex = -1;
  node.classList.toggle("dimmed", isFiltered() && !selected);
  if (label) coloured(node, label).classList.add("felt");
  if (!selected) return node;
  const goldDiffers = hasGold && turn.goldLabel && turn.goldLabel !== label;
  node.append(
    element(
      "div",
      "chips",
      label && labelChip(label, scored(label, turn.score)),
      goldDiffers && element("span", "muted", `(gold: ${turn.goldLabel})`),
      element("span", "muted", pairs.length ? "caused by" : "no cause found"),
      ...pairs.map((pair) => drawCauseChip(conversation, turn, pair)),
    ),
  );
  return node;
}

function drawArrow(emotionRow, causeRow, { label, verdict }) {
  const direction = causeRow === emotionRow ? "self" : causeRow > emotionRow ? "forward" : "back";
  return styled(coloured(element("div", `arrow ${direction} ${verdict}`), label), {
    "grid-row": `${Math.min(emotionRow, causeRow)} / ${Math.max(emotionRow, causeRow)}`,
    "--reach": 1 - 0.8 * 0.72 ** Math.abs(emotionRow - causeRow), // longer arrows swing wider, and never overflow
  });
}

function drawPart(part) {
  const { conversation, start, rows } = part;
  const [end, length] = [start + rows.length, conversation.turns.length];
  // The first and last grid rows stand for the turns on other pages, so that arrows to those have somewhere to go.
  const rowOf = (number) => Math.max(0, Math.min(number - start, rows.length + 1)) + 1;
  const place = (node, number) => styled(node, { "grid-row": rowOf(number) });
  part.nodes = rows.map((row) => place(drawTurn(conversation, row), row.turn.number));
  const grid = element(
    "div",
    "turns",
    start > 0 && place(element("p", "elsewhere", counted(start, "earlier turn")), start),
    ...part.nodes,
    end < length && place(element("p", "elsewhere", counted(length - end, "later turn")), end + 1),
  );
  rows.forEach(({ turn, pairs }, index) => {
    const arrows = pairs.map((pair) => drawArrow(rowOf(turn.number), rowOf(pair.cause), pair));
    const causes = pairs.map(({ cause }) => part.nodes[cause - start - 1]).filter(Boolean);
    const trace = (on) => [...arrows, ...causes].forEach((node) => node.classList.toggle("traced", on));
    part.nodes[index].addEventListener("mouseenter", () => trace(true));
    part.nodes[index].addEventListener("mouseleave", () => trace(false));
    grid.append(...arrows);
  });
  const size = (rows.length < length ? `${grouped(start + 1)} to ${grouped(end)} of ` : "") + counted(length, "turn");
  const note = rows.some(({ label }) => label) || isFiltered() ? size : `${size}, no emotion found`;
  const title = element("h2", "", element("span", "id", conversation.id), element("span", "muted", note));
  return element("article", "card conversation", title, grid);
}

function drawFlow({ from, to, total, emotions }) {
  const counts = [...emotions].sort((a, b) => b[1] - a[1]);
  const name = (speaker) => element("span", "name", speaker ?? "(no speaker)");
  const who = element("span", "", name(from), " \u2192 ", from && from === to ? "themselves" : name(to));
  const segments = counts.map(([label, count]) => styled(coloured(element("span", ""), label), { flex: count }));
  return element(
    "li",
    "",
    element("p", "who", who, element("span", "muted count", counted(total, "pair"))),
    styled(element("div", "bar", ...segments), { width: `${(100 * total) / view.flows[0].total}%` }),
    element("p", "chips", ...counts.map(([label, count]) => labelChip(label, `${label} ${grouped(count)}`))),
  );
}

function showSummary() {
  const rows = view.flows.slice(0, view.summaryRows).map(drawFlow);
  byId("summary").replaceChildren(...(rows.length ? rows : [element("li", "muted", "No pairs to summarise.")]));
  byId("more").hidden = view.flows.length <= view.summaryRows;
}

function showVerdicts(verdicts) {
  const { right, wrong, missed } = verdicts;
  const percent = (part, whole) => (whole ? (100 * part) / whole : 0).toFixed(1);
  const chip = ([name, count]) =>
    element("span", `verdict ${name}`, `${VERDICT_MARKS[name]} ${grouped(count)} ${name}`);
  byId("verdicts").replaceChildren(...Object.entries(verdicts).map(chip));
  byId("gold-scores").textContent =
    `Precision ${percent(right, right + wrong)}, recall ${percent(right, right + missed)}, ` +
    `F1 ${percent(2 * right, 2 * right + wrong + missed)}`;
}

function showPage(page) {
  view.page = Math.max(0, Math.min(page, view.pages.length - 1));
  const cards = view.pages[view.page].map(drawPart);
  const nothing = element("p", "card muted", conversations.length ? "No conversation matches." : "No conversations.");
  byId("conversations").replaceChildren(...(cards.length ? cards : [nothing]));
  byId("pager").hidden = view.pages.length === 1;
  byId("page").value = view.page + 1;
  byId("page").max = byId("pages").textContent = view.pages.length;
  byId("previous").disabled = view.page === 0;
  byId("next").disabled = view.page === view.pages.length - 1;
}

function turnToPage(page) {
  showPage(page);
  window.scrollTo(0, 0);
}

function goToTurn(conversation, number) {
  const holdsTurn = (part) => part.conversation === conversation && number <= part.start + part.rows.length;
  const page = view.pages.findIndex((parts) => parts.some(holdsTurn));
  if (page !== view.page) showPage(page);
  const part = view.pages[page].find(holdsTurn);
  part.nodes[number - part.start - 1].focus();
}

// Without a page to stay on, go to the first that has something selected.
function update(changes, page) {
  Object.assign(state, changes);
  const parts = selectParts();
  const { verdicts, flows } = tally(parts);
  Object.assign(view, { pages: paginate(parts), flows });
  const shown = new Set(parts.map(({ conversation }) => conversation)).size;
  const emotional = parts.reduce((sum, { rows }) => sum + rows.filter(({ label }) => label).length, 0);
  byId("totals").textContent = [
    (shown < conversations.length ? `${grouped(shown)} of ` : "") + counted(conversations.length, "conversation"),
    counted(emotional, "emotional turn"),
    counted(flows.reduce((sum, { total }) => sum + total, 0), "emotion-cause pair"),
  ].join(" \u00b7 ");
  byId("threshold-value").textContent = state.threshold.toFixed(2);
  byId("reset").disabled = state.threshold === startThreshold;
  showVerdicts(verdicts);
  showSummary();
  if (page !== undefined) return showPage(page);
  const hasSelection = (onPage) => onPage.some(({ rows }) => rows.some(({ selected }) => selected));
  turnToPage(isFiltered() ? view.pages.findIndex(hasSelection) : 0);
}

// The controls

const on = (id, event, react) => byId(id).addEventListener(event, ({ target }) => react(target));

for (const [id, names] of [["speaker", speakers], ["emotion", labels]]) {
  for (const name of names) byId(id).add(new Option(name));
  byId(id).disabled = !names.length;
  on(id, "change", ({ selectedIndex }) => update({ [id]: names[selectedIndex - 1] }));
}
on("search", "input", ({ value }) => update({ search: value.trim().toLowerCase() }));

// The slider moves in steps, and the step nearest the model's threshold stands for that threshold exactly.
byId("threshold").value = startThreshold;
const startStep = byId("threshold").value;
on("threshold", "input", ({ value }) => update({ threshold: value === startStep ? startThreshold : +value }, view.page));
on("reset", "click", () => {
  byId("threshold").value = startStep;
  update({ threshold: startThreshold }, view.page);
});

on("previous", "click", () => turnToPage(view.page - 1));
on("next", "click", () => turnToPage(view.page + 1));
on("page", "change", ({ value }) => turnToPage(Math.floor(value) - 1));
on("more", "click", () => {
  view.summaryRows *= 4;
  showSummary();
});

byId("threshold-control").hidden = !scoredPairs.length;
byId("gold").hidden = !hasGold;
update({}, 0);

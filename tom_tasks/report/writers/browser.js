// Draws and filters the list of questions and replies. replies/browser.py prepares the data.
async function unpacked(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length).map((_, index) => characters.charCodeAt(index));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

const { what, tags, decks, stories, questions, cards } = await unpacked(document.getElementById("data").textContent);
for (const wording of cards.flatMap((card) => card.wordings)) wording.question = questions[wording.question];
const tagWords = new Map(tags);
const PAGE = 25;
const MAX_OPEN_CALLS = 4;
const NO_STORY = "The method replaced the story. Its first call's prompt holds it.";

const tagMenu = document.getElementById("tag");
const taskMenu = document.getElementById("task");
const labelMenus = document.getElementById("labels");
const searchBox = document.getElementById("search");
const count = document.getElementById("count");
const list = document.getElementById("cards");
const moreButton = document.getElementById("more");

// Drawing

// `append` turns a string into a text node, so nothing from a run is taken for markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function field(heading, className, text) {
  return element("div", "", element("h4", "", heading), element("p", `text ${className}`, text));
}

function folded(className, summary, ...children) {
  return element("details", className, element("summary", "", summary), ...children);
}

const verdict = (attempt) => (attempt.right ? "right" : "wrong");
const stateNote = (state) => (state === "given" ? "" : ` (${state.replaceAll("_", " ")})`);

// The kind of question counts as a label.
function labelsOf(card) {
  const given = Object.entries({ kind: card.kind, ...card.labels }).filter(([, value]) => value !== "" && value !== null);
  return new Map(given.map(([name, value]) => [name, String(value)]));
}

function labelLine(card) {
  const named = [...labelsOf(card)].map(([name, value]) => `${name}: ${value}`);
  return [decks[card.deck].title, ...named].join(" · ");
}

function cardView(card) {
  const badges = card.tags.map((tag) => element("span", `badge ${tag}`, tagWords.get(tag)));
  const view = element("article", "",
    element("h3", "", ...badges, element("span", "id", card.question_id)),
    element("p", "note", labelLine(card)),
    card.fault && element("p", "fault", card.fault),
    wordingView(...card.wordings),
    element("div", "columns", ...card.sides.map((_, side) => sideView(card, side))));
  view.tabIndex = -1;  // "Show more" hands it the focus.
  return view;
}

// Many prompts say "Question" themselves, so no heading does.
function wordingView(asked, askedOfB) {
  const storyField = (heading, wording) => field(heading, "story", stories[wording.story] ?? NO_STORY);
  if (!askedOfB) {
    return element("div", "columns", storyField("Story", asked), questionView("Asked", asked));
  }
  const storyView = asked.story === askedOfB.story
    ? storyField("Story", asked)
    : element("div", "columns", storyField("A's story", asked), storyField("B's story", askedOfB));
  return element("div", "", storyView,
    element("div", "columns", questionView("Asked of A", asked), questionView("Asked of B", askedOfB)));
}

function questionView(heading, wording) {
  const view = element("div", "");
  if (wording.question) view.append(field(heading, "question", wording.question));
  if (wording.options.length) view.append(field("Options", "options", wording.options.join("\n")));
  view.append(field("Right answer", "answer", wording.answer));
  return view;
}

function sideView(card, side) {
  const attempts = card.sides[side];
  const wording = card.wordings[side] ?? card.wordings[0];
  const shown = element("div", "");
  const buttons = attempts.map((attempt, index) => {
    const name = attempt.seed === null ? `run ${index + 1}` : `seed ${attempt.seed}`;
    const button = element("button", verdict(attempt), `${name}: ${verdict(attempt)}`);
    button.addEventListener("click", () => showAttempt(index));
    return button;
  });

  function showAttempt(chosen) {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    shown.replaceChildren(attemptView(attempts[chosen], wording));
  }

  const view = element("section", `side ${"ab"[side]}`, element("h3", "", decks[card.deck].headings[side]));
  const rightSeeds = attempts.filter((attempt) => attempt.right).length;
  if (attempts.length > 1) {
    view.append(element("p", "note tally", `Right in ${rightSeeds} of ${attempts.length} seeds`));
    view.append(element("div", "seeds", ...buttons));
  }
  view.append(shown);
  // It opens on a seed that agrees with most, so that a flip is seen at once.
  const isMostlyRight = rightSeeds > attempts.length / 2;
  showAttempt(attempts.findIndex((attempt) => attempt.right === isMostlyRight));
  return view;
}

function attemptView(attempt, wording) {
  const view = element("div", "", readingView(attempt, wording), ...attempt.replies.map(replyView));
  if (attempt.calls.length) view.append(callsView(attempt.calls, stories[wording.story]));
  return view;
}

function readingView(attempt, wording) {
  const judged = `${verdict(attempt)}${stateNote(attempt.state)}`;
  const line = element("p", "reading", element("span", `badge ${verdict(attempt)}`, judged));
  if (attempt.correction !== null) {
    line.append("Corrected to ", element("span", "read", attempt.correction));
  } else if (attempt.read === "") {
    line.append(attempt.state === "unfinished" ? "The reply ends before it answers." : "No answer was read.");
  } else if (attempt.read !== null) {
    line.append(wording.options.length ? "Chose " : "Read as ", element("span", "read", attempt.read));
  }
  return line;
}

function replyView(reply) {
  const note = reply.cut_off ? " (cut off)" : "";
  if (reply.order === null) return field(`Reply${note}`, "reply", reply.text);
  const view = field(`Reply to order ${reply.order + 1}${note}`, "reply", reply.text);
  view.append(folded("", `Its options, of which ${reply.answer} is right`, element("p", "text listing", reply.listing)));
  return view;
}

function callsView(calls, story) {
  const hasOrders = calls.some((call) => call.order > 0);
  const hasSamples = calls.some((call) => call.sample > 0);
  const views = calls.map((call, index) => {
    let name = `Call ${index + 1}`;
    if (hasOrders) name += `, order ${call.order + 1}`;
    if (hasSamples) name += `, sample ${call.sample + 1}`;
    const messages = call.prompt.map(({ role, parts }) => field(role, "prompt", parts.join(story)));
    return element("div", "call",
      element("h4", "call-name", name + stateNote(call.state)),
      folded("", "Prompt", ...messages),
      field("Reply", "call-reply", call.reply));
  });
  const view = folded("calls", calls.length === 1 ? "1 call" : `${calls.length} calls`, ...views);
  view.open = calls.length <= MAX_OPEN_CALLS;
  return view;
}

// Filtering

// Stories have curly quotes, and keyboards type either sort.
const searchable = (text) => text.toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

function textBesidesStory(card) {
  const texts = [card.question_id, labelLine(card), card.fault];
  for (const wording of card.wordings) texts.push(wording.question, wording.answer, ...wording.options);
  for (const attempt of card.sides.flat()) {
    texts.push(attempt.read, ...attempt.replies.map((reply) => reply.text));
    for (const call of attempt.calls) texts.push(call.reply, ...call.prompt.flatMap((message) => message.parts));
  }
  // Seeds and samples repeat their prompts.
  return searchable([...new Set(texts)].join("\n"));
}

const storyTexts = stories.map((story) => searchable(story ?? ""));
const cardTexts = [];  // filled by the first search, so that the page does not wait for it

// A term is a phrase in double quotes, or else a word.
function searchTerms() {
  const found = searchable(searchBox.value).matchAll(/"([^"]+)"|[^\s"]+/g);
  return [...found].map(([word, phrase]) => phrase ?? word);
}

const isOfChosenTask = (card) => taskMenu.value === "" || card.deck === Number(taskMenu.value);
const chosenLabels = () => [...labelMenus.children].filter((menu) => menu.value).map((menu) => [menu.name, menu.value]);

function matchingCards() {
  const terms = searchTerms();
  const labels = chosenLabels();
  // Many cards share a story, so each story is searched only once.
  const storyHasTerm = terms.map((term) => storyTexts.map((story) => story.includes(term)));
  return cards.filter((card, cardIndex) => {
    if (tagMenu.value !== "" && !card.tags.includes(tagMenu.value)) return false;
    if (!isOfChosenTask(card)) return false;
    if (labels.some(([name, value]) => labelsOf(card).get(name) !== value)) return false;
    return terms.every((term, termIndex) =>
      card.wordings.some((wording) => storyHasTerm[termIndex][wording.story]) ||
      (cardTexts[cardIndex] ??= textBesidesStory(card)).includes(term));
  });
}

function labelMenu(name, values, chosen) {
  const sorted = [...values].sort(new Intl.Collator("en", { numeric: true }).compare);
  const options = sorted.map((value) => new Option(`${name}: ${value}`, value, false, value === chosen));
  const menu = element("select", "", new Option(`${name}: any`, ""), ...options);
  return Object.assign(menu, { name, ariaLabel: name, autocomplete: "off" });
}

// Each benchmark has labels of its own, so a label gets a menu only if all the chosen tasks have it.
function offerLabels(chosen) {
  const labels = new Map();
  const offered = cards.filter(isOfChosenTask);
  for (const card of offered) {
    for (const [name, value] of labelsOf(card)) {
      if (!labels.has(name)) labels.set(name, { values: new Set(), decks: new Set() });
      labels.get(name).values.add(value);
      labels.get(name).decks.add(card.deck);
    }
  }
  const deckCount = new Set(offered.map((card) => card.deck)).size;
  const shared = [...labels].filter(([, label]) => label.decks.size === deckCount);
  labelMenus.replaceChildren(...shared.map(([name, label]) => labelMenu(name, label.values, new Map(chosen).get(name))));
}

let matches = [];

// Only a page of cards is drawn at a time, and those already drawn keep their chosen seeds and open prompts.
function showMore() {
  const drawn = list.children.length;
  const views = matches.slice(drawn, drawn + PAGE).map(cardView);
  list.append(...views);
  moreButton.hidden = list.children.length === matches.length;
  return views;
}

function applyFilters() {
  matches = matchingCards();
  const tagCounts = tags.map(([tag]) => `${matches.filter((card) => card.tags.includes(tag)).length} ${tag}`);
  count.textContent = `${matches.length} of ${cards.length} ${what}${tags.length ? ": " : ""}${tagCounts.join(", ")}`;
  list.replaceChildren();
  showMore();
  saveFilters();
}

// A browser would refill the controls after Back without telling us. So that is turned off, and we do it.
function saveFilters() {
  history.replaceState({ tag: tagMenu.value, task: taskMenu.value, labels: chosenLabels(), search: searchBox.value }, "");
}

function restoreFilters({ tag = "", task = "", labels = [], search = "" }) {
  tagMenu.replaceChildren(new Option("All", ""), ...tags.map(([key, words]) => new Option(words, key, false, key === tag)));
  taskMenu.replaceChildren(new Option("All tasks", ""),
    ...decks.map((deck, index) => new Option(deck.title, index, false, String(index) === task)));
  searchBox.value = search;
  offerLabels(labels);
}

taskMenu.addEventListener("change", () => offerLabels(chosenLabels()));
for (const menu of [tagMenu, taskMenu, labelMenus]) menu.addEventListener("change", applyFilters);
searchBox.addEventListener("input", applyFilters);
window.addEventListener("hashchange", saveFilters);
moreButton.addEventListener("click", () => showMore()[0].focus({ preventScroll: true }));
restoreFilters(history.state ?? {});
applyFilters();

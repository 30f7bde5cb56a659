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
const kindMenu = document.getElementById("kind");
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

function labelLine(card) {
  const labels = Object.entries(card.labels).filter(([, value]) => value !== "" && value !== null);
  const named = labels.map(([name, value]) => `${name}: ${value}`);
  return [decks[card.deck].title, `kind: ${card.kind}`, ...named].join(" · ");
}

function cardView(card) {
  const heading = element("h3", "", element("span", "id", card.question_id));
  if (card.tag) heading.prepend(element("span", `badge ${card.tag}`, tagWords.get(card.tag)));
  return element("article", "", heading,
    element("p", "note", labelLine(card)),
    wordingView(...card.wordings),
    element("div", "columns", ...card.sides.map((_, side) => sideView(card, side))));
}

function wordingView(asked, askedOfB) {
  const storyField = (heading, wording) => field(heading, "story", stories[wording.story] ?? NO_STORY);
  if (!askedOfB) {
    return element("div", "columns", storyField("Story", asked), questionView("Question", asked));
  }
  const storyView = asked.story === askedOfB.story
    ? storyField("Story", asked)
    : element("div", "columns", storyField("A's story", asked), storyField("B's story", askedOfB));
  return element("div", "", storyView,
    element("div", "columns", questionView("A's question", asked), questionView("B's question", askedOfB)));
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
  if (attempt.read === "") {
    line.append("No answer was read.");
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

function textBesidesStory(card) {
  const texts = [card.question_id, labelLine(card)];
  for (const wording of card.wordings) texts.push(wording.question, wording.answer, ...wording.options);
  for (const attempt of card.sides.flat()) {
    texts.push(attempt.read, ...attempt.replies.map((reply) => reply.text));
    for (const call of attempt.calls) texts.push(call.reply, ...call.prompt.flatMap((message) => message.parts));
  }
  // Seeds and samples repeat their prompts.
  return [...new Set(texts)].join("\n").toLowerCase();
}

const lowerStories = stories.map((story) => (story ?? "").toLowerCase());
const lowerCards = [];  // filled by the first search, so that the page does not wait for it

// A term is a phrase in double quotes, or else a word.
function searchTerms() {
  const found = searchBox.value.toLowerCase().matchAll(/"([^"]+)"|[^\s"]+/g);
  return [...found].map(([word, phrase]) => phrase ?? word);
}

const isOfChosenTask = (card) => taskMenu.value === "" || card.deck === Number(taskMenu.value);

function matchingCards() {
  const terms = searchTerms();
  // Many cards share a story, so each story is searched only once.
  const storyHasTerm = terms.map((term) => lowerStories.map((story) => story.includes(term)));
  return cards.filter((card, cardIndex) => {
    if (tagMenu.value !== "" && card.tag !== tagMenu.value) return false;
    if (kindMenu.value !== "" && card.kind !== kindMenu.value) return false;
    if (!isOfChosenTask(card)) return false;
    return terms.every((term, termIndex) =>
      card.wordings.some((wording) => storyHasTerm[termIndex][wording.story]) ||
      (lowerCards[cardIndex] ??= textBesidesStory(card)).includes(term));
  });
}

function offerKindsOfChosenTask() {
  const chosen = kindMenu.value;
  const kinds = [...new Set(cards.filter(isOfChosenTask).map((card) => card.kind))].sort();
  kindMenu.replaceChildren(new Option("All kinds", ""), ...kinds.map((kind) => new Option(kind, kind)));
  kindMenu.value = kinds.includes(chosen) ? chosen : "";
}

let matches = [];

// Only a page of cards is drawn at a time, and those already drawn keep their chosen seeds and open prompts.
function showMore() {
  const drawn = list.children.length;
  list.append(...matches.slice(drawn, drawn + PAGE).map(cardView));
  moreButton.hidden = list.children.length === matches.length;
}

function applyFilters() {
  offerKindsOfChosenTask();
  matches = matchingCards();
  const tagCounts = tags.map(([tag]) => `${matches.filter((card) => card.tag === tag).length} ${tag}`);
  count.textContent = `${matches.length} of ${cards.length} ${what}: ${tagCounts.join(", ")}`;
  list.replaceChildren();
  showMore();
}

tagMenu.append(...tags.map(([tag, words]) => new Option(words, tag)));
taskMenu.append(...decks.map((deck, index) => new Option(deck.title, index)));
for (const menu of [tagMenu, taskMenu, kindMenu]) menu.addEventListener("change", applyFilters);
searchBox.addEventListener("input", applyFilters);
moreButton.addEventListener("click", showMore);
applyFilters();

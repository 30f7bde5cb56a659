// Draws and filters the list of flips. flips_page.py prepares the data.
const { tasks, stories, flips } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 25;
const MAX_OPEN_CALLS = 4;
const NO_STORY = "These runs replaced the story. The first call's prompt holds it.";

const changeMenu = document.getElementById("change");
const taskMenu = document.getElementById("task");
const kindMenu = document.getElementById("kind");
const searchBox = document.getElementById("search");
const count = document.getElementById("count");
const list = document.getElementById("flips");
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

function labelLine(flip) {
  const labels = Object.entries(flip.labels).filter(([, value]) => value !== "" && value !== null);
  const named = labels.map(([name, value]) => `${name}: ${value}`);
  return [tasks[flip.task].title, `kind: ${flip.kind}`, ...named].join(" · ");
}

function card(flip) {
  const change = element("span", `change ${flip.change}`, `B ${flip.change}`);
  return element("article", "",
    element("h2", "", change, element("span", "id", flip.question_id)),
    element("p", "note", labelLine(flip)),
    wordingView(flip),
    element("div", "columns", sideView(flip, "a"), sideView(flip, "b")));
}

function wordingView({ asked, asked_of_b: askedOfB }) {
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

function sideView(flip, side) {
  const attempts = flip[side];
  const story = stories[(side === "b" && flip.asked_of_b ? flip.asked_of_b : flip.asked).story];
  const heading = element("h3", "", `${side.toUpperCase()}: ${tasks[flip.task][side]}`);
  const shown = element("div", "");
  const buttons = attempts.map((attempt, index) => {
    const name = attempt.seed === null ? `run ${index + 1}` : `seed ${attempt.seed}`;
    const button = element("button", verdict(attempt), `${name}: ${verdict(attempt)}`);
    button.addEventListener("click", () => showAttempt(index));
    return button;
  });

  function showAttempt(chosen) {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    shown.replaceChildren(attemptView(attempts[chosen], story));
  }

  // It opens on a seed that agrees with its side's verdict, so that the flip is seen at once.
  const sideIsRight = (flip.change === "fixed") === (side === "b");
  showAttempt(attempts.findIndex((attempt) => attempt.right === sideIsRight));
  if (attempts.length === 1) return element("section", `side ${side}`, heading, shown);

  const rightSeeds = attempts.filter((attempt) => attempt.right).length;
  const tally = element("p", "note tally", `Right in ${rightSeeds} of ${attempts.length} seeds`);
  return element("section", `side ${side}`, heading, tally, element("div", "seeds", ...buttons), shown);
}

function attemptView(attempt, story) {
  const view = element("div", "", readingView(attempt), ...attempt.replies.map(replyView));
  if (attempt.calls.length) view.append(callsView(attempt.calls, story));
  return view;
}

function readingView(attempt) {
  const judged = `${verdict(attempt)}${stateNote(attempt.state)}`;
  const line = element("p", "reading", element("span", `change ${verdict(attempt)}`, judged));
  if (attempt.read === "") {
    line.append("No answer was read.");
  } else if (attempt.read !== null) {
    line.append(attempt.replies.length ? "Read as " : "Chose ", element("span", "read", attempt.read));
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

const wordingsOf = (flip) => (flip.asked_of_b ? [flip.asked, flip.asked_of_b] : [flip.asked]);

function textBesidesStory(flip) {
  const texts = [flip.question_id, labelLine(flip)];
  for (const wording of wordingsOf(flip)) texts.push(wording.question, wording.answer, ...wording.options);
  for (const attempt of [...flip.a, ...flip.b]) {
    texts.push(attempt.read, ...attempt.replies.map((reply) => reply.text));
    for (const call of attempt.calls) texts.push(call.reply, ...call.prompt.flatMap((message) => message.parts));
  }
  // Seeds and samples repeat their prompts.
  return [...new Set(texts)].join("\n").toLowerCase();
}

const lowerStories = stories.map((story) => (story ?? "").toLowerCase());
const lowerFlips = flips.map(textBesidesStory);

// A term is a phrase in double quotes, or else a word.
function searchTerms() {
  const found = searchBox.value.toLowerCase().matchAll(/"([^"]+)"|[^\s"]+/g);
  return [...found].map(([word, phrase]) => phrase ?? word);
}

const isOfChosenTask = (flip) => taskMenu.value === "" || flip.task === Number(taskMenu.value);

function matchingFlips() {
  const terms = searchTerms();
  // Many flips share a story, so each story is searched only once.
  const storyHasTerm = terms.map((term) => lowerStories.map((story) => story.includes(term)));
  return flips.filter((flip, flipIndex) => {
    if (changeMenu.value !== "" && flip.change !== changeMenu.value) return false;
    if (kindMenu.value !== "" && flip.kind !== kindMenu.value) return false;
    if (!isOfChosenTask(flip)) return false;
    return terms.every((term, termIndex) =>
      wordingsOf(flip).some((wording) => storyHasTerm[termIndex][wording.story]) ||
      lowerFlips[flipIndex].includes(term));
  });
}

function offerKindsOfChosenTask() {
  const chosen = kindMenu.value;
  const kinds = [...new Set(flips.filter(isOfChosenTask).map((flip) => flip.kind))].sort();
  kindMenu.replaceChildren(new Option("All kinds", ""), ...kinds.map((kind) => new Option(kind, kind)));
  kindMenu.value = kinds.includes(chosen) ? chosen : "";
}

let matches = [];

// Only a page of cards is drawn at a time, and those already drawn keep their chosen seeds and open prompts.
function showMore() {
  const drawn = list.children.length;
  list.append(...matches.slice(drawn, drawn + PAGE).map(card));
  moreButton.hidden = list.children.length === matches.length;
}

function applyFilters() {
  offerKindsOfChosenTask();
  matches = matchingFlips();
  const fixed = matches.filter((flip) => flip.change === "fixed").length;
  count.textContent = `${matches.length} of ${flips.length} flips: ${fixed} fixed, ${matches.length - fixed} broke`;
  list.replaceChildren();
  showMore();
}

taskMenu.append(...tasks.map((task, index) => new Option(`${task.title}: ${task.b}`, index)));
for (const menu of [changeMenu, taskMenu, kindMenu]) menu.addEventListener("change", applyFilters);
searchBox.addEventListener("input", applyFilters);
moreButton.addEventListener("click", showMore);
applyFilters();

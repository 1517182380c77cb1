// The case browser. Text from cases and models reaches the page only as text nodes.
(() => {
  "use strict";
  const PAGE = 20;
  const $ = (id) => document.getElementById(id);
  if (!$("cases")) return;

  const read = (id) => JSON.parse($(id).textContent);
  const resultsOf = (trial) =>
    new Map((trial.results ?? []).map(([index, score, output, evals, note]) => [index, { score, output, evals, note }]));
  const cases = read("cases-data").map(([id, split, input, expected]) => ({ id, split, input, expected }));
  const baseline = resultsOf(read("data-baseline"));

  const FILTERS = {
    all: () => true,
    fixed: (row) => row.gain > 0,
    broken: (row) => row.gain < 0,
    failing: (row) => row.after.score < 1,
  };
  let trial, rows, filter = "all", limit = PAGE;

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  const shown = (score) => String(Math.round(score * 100) / 100);

  function side(title, result) {
    if (!result) return element("div", "", element("h4", "", title), element("p", "muted", "Not scored on this case."));
    const grades = Object.entries(result.evals).map(([name, [score, reason]]) =>
      element("p", "grade", element("b", score < 1 ? "bad" : "good", `${name} ${shown(score)}`), " ", reason));
    return element("div", "", element("h4", "", title), element("pre", "", result.output || "(no output)"),
      ...grades, result.note ? element("p", "grade", result.note) : "");
  }

  function caseElement(row) {
    const change = row.gain > 0 ? "fixed" : row.gain < 0 ? "broken" : row.after.score < 1 ? "failing" : "passing";
    const scores = row.before ? `${shown(row.before.score)} → ${shown(row.after.score)}` : shown(row.after.score);
    const made = element("details", "case", element("summary", "",
      element("span", `badge ${change}`, change), element("span", "input", row.input),
      element("span", "muted wide", row.split), element("span", "n", scores)));
    const isBaseline = $("trial").value === "baseline";
    made.append(element("div", "body",
      element("h4", "", `Case ${row.id} · ${row.split}`), element("pre", "", row.input),
      ...(row.expected.length ? [element("h4", "", "Expected"), element("pre", "", row.expected.join("\n"))] : []),
      element("div", "sides", side("Baseline", isBaseline ? row.after : row.before),
        isBaseline ? "" : side("This trial", row.after))));
    return made;
  }

  function draw() {
    const split = $("split").value, text = $("text").value.trim().toLowerCase();
    const holds = (row) => [row.id, row.input, ...row.expected, row.after.output, row.before?.output ?? ""]
      .some((each) => each.toLowerCase().includes(text));
    const found = rows.filter((row) => (!split || row.split === split) && (!text || holds(row)));
    for (const button of $("filters").children) {
      button.setAttribute("aria-pressed", button.value === filter);
      button.lastChild.textContent = found.filter(FILTERS[button.value]).length.toLocaleString("en");
    }
    const kept = found.filter(FILTERS[filter]);
    const empty = !trial.results ? "This trial's results would make the page too large. They are in trials.jsonl."
      : rows.length ? "No case matches." : "This trial was not scored.";
    $("case-list").replaceChildren(
      ...(kept.length ? kept.slice(0, limit).map(caseElement) : [element("p", "muted empty", empty)]));
    $("more").hidden = kept.length <= limit;
    $("more").textContent = `Show more (${(kept.length - limit).toLocaleString("en")} left)`;
  }

  function redraw() {
    limit = PAGE;
    draw();
  }

  function load() {
    const key = $("trial").value;
    trial = read(`data-${key}`);
    rows = [...resultsOf(trial)].map(([index, after]) => {
      const before = key === "baseline" ? undefined : baseline.get(index);
      return { ...cases[index], before, after, gain: before ? after.score - before.score : 0 };
    });
    // What changed comes first, losses before gains; then what still fails.
    const rank = (row) => (row.gain < 0 ? 0 : row.gain > 0 ? 1 : 2 + row.after.score);
    rows.sort((a, b) => rank(a) - rank(b));
    $("about").querySelector("pre").textContent = trial.prompt;
    $("about").querySelector("span").textContent = trial.detail;
    redraw();
  }

  $("trial").onchange = load;
  $("split").onchange = $("text").oninput = redraw;
  $("more").onclick = () => {
    limit *= 5;
    draw();
  };
  for (const button of $("filters").children) {
    button.onclick = () => {
      filter = button.value;
      redraw();
    };
  }
  for (const link of document.querySelectorAll("[data-trial]")) {
    link.onclick = () => {
      $("trial").value = link.dataset.trial;
      $("about").open = true;
      load();
    };
  }
  load();
})();

const ROWS = 20, CLASSES = 8, PAUSE = 1000;
const NUMERIC = (name) => !["decision", "status", "best"].includes(name);
let model = null, shown = "";

const figure = (value) => (value === null ? "–" : Math.abs(value) < 10 ? value.toFixed(3) : reading(value));
const reading = (value) => {
  const size = Math.abs(value);
  return size >= 1e7 || (size && size < 1e-3) ? value.toExponential(3) : String(Number(value.toPrecision(5)));
};

function showState(live) {
  byId("stale").hidden = live.status === "ok";
  byId("stale").textContent = `The earlier model is still serving. ${live.problem}`;
  const { alarm, cause, samples } = live.drift;
  byId("drift").className = `banner ${alarm ? "unknown" : samples >= 150 ? "accepted" : ""}`;
  byId("drift").textContent = alarm ? `Drift alarm. ${cause}` : `No drift alarm after ${samples.toLocaleString("en")} samples.`;
}

function showLatest(live, answers) {
  const last = answers.at(-1);
  byId("latest").className = `large ${last?.status ?? ""}`;
  byId("latest").textContent = last ? String(last.decision ?? last.status) : "None yet";
  byId("details").textContent = last
    ? `${last.status === "accepted" ? "accepted" : `best: ${last.best}`} · confidence ${figure(last.confidence)} · typicality ${figure(last.typicality)}`
    : "Post samples to /predict, and they appear here.";
  byId("strip").replaceChildren(...answers.slice(-60).map((each) => make("i", each.status)));
  byId("counts").replaceChildren(
    ...Object.entries(live.counts).map(([status, count]) => make("span", `chip ${status}`, `${count.toLocaleString("en")} ${status}`)),
  );
}

function showMix(answers) {
  const counts = new Map();
  for (const each of answers) {
    if (each.status === "accepted") counts.set(String(each.best), (counts.get(String(each.best)) ?? 0) + 1);
  }
  const ranked = [...counts].sort((a, b) => b[1] - a[1]);
  const rest = ranked.splice(CLASSES), most = ranked[0]?.[1];
  byId("mix-title").textContent = answers.length ? `Accepted among the last ${answers.length}` : "Classes";
  byId("mix").replaceChildren(...ranked.flatMap(([name, count]) => {
    const bar = make("i", "bar"), label = make("span", "name", name);
    bar.style.width = `${(100 * count) / most}%`;
    return [label, make("span", "", bar), make("span", "number", count)];
  }));
  const others = rest.reduce((sum, [, count]) => sum + count, 0);
  if (others) byId("mix").append(make("span", "faint whole", `and ${others} in ${rest.length} more ${rest.length > 1 ? "classes" : "class"}`));
  if (!ranked.length) byId("mix").append(make("span", "faint whole", `None of the model's ${model.classes.length}.`));
}

function trace({ name, values }, range) {
  const known = values.filter((value) => value !== null);
  const [low, high] = range ?? [Math.min(...known), Math.max(...known)];
  const points = values.map((value, at) => {
    if (value === null) return "";
    const x = (100 * at) / Math.max(1, values.length - 1);
    const y = high > low ? 38 - (36 * (value / 2 - low / 2)) / (high / 2 - low / 2) : 20;
    const place = `${x.toFixed(2)} ${y.toFixed(2)}`;
    return at && values[at - 1] !== null ? `L${place}` : `M${place}h0.01`;
  });
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 100 40");
  svg.setAttribute("preserveAspectRatio", "none");
  path.setAttribute("d", points.join(""));
  svg.append(path);
  const label = make("span", "name", name);
  const caption = make("figcaption", "", label, make("b", "", known.length ? reading(known.at(-1)) : "–"));
  return make("figure", range ? "own" : "", caption, svg, make("small", "faint", known.length ? `${reading(low)} to ${reading(high)}` : "no readings"));
}

function showTraces(live, answers) {
  const own = ["confidence", "typicality"].map((name) => trace({ name, values: answers.map((each) => each[name]) }, [0, 1]));
  byId("traces").replaceChildren(...own, ...live.traces.map((each) => trace(each)));
  const span = model.kind === "recordings" ? "Channels show the latest recording." : "The latest samples, oldest on the left.";
  const some = live.channels > live.traces.length ? ` ${live.traces.length} of the ${live.channels} channels are shown.` : "";
  byId("traced").textContent = span + some;
}

function showRows(recent) {
  const latest = recent.slice(-ROWS).reverse();
  const identifiers = [...new Set(latest.flatMap(({ answer }) => Object.keys(answer)))].filter((name) => !model.columns.includes(name));
  const names = [...identifiers.slice(0, 2), ...model.columns.filter((name) => name !== "decision").slice(0, 8)];
  const isNumber = (name) => model.columns.includes(name) && NUMERIC(name);
  const kind = (name) => (isNumber(name) ? `number ${name === "confidence" ? "" : "wide"}` : name === "best" ? "label" : name === "status" ? "" : "wide label");
  document.querySelector("thead").replaceChildren(make("tr", "", make("th", "wide", "time"), ...names.map((name) => make("th", kind(name), name))));
  byId("rows").replaceChildren(...latest.map(({ time, answer }) => make("tr", "",
    make("td", "faint wide", new Date(1000 * time).toLocaleTimeString("en-GB")),
    ...names.map((name) => {
      const value = answer[name] ?? null;
      if (name === "status") return make("td", "", make("span", `chip ${value}`, value));
      return make("td", kind(name), isNumber(name) ? figure(value) : String(value ?? ""));
    }),
  )));
}

async function refresh() {
  let live;
  try {
    live = await askForJson("live");
    if (model?.loaded !== live.model.loaded || model.sha256 !== live.model.sha256) model = await askForJson("model");
  } catch {
    live = null;
  }
  setTimeout(refresh, PAUSE);
  byId("offline").hidden = Boolean(live);
  if (!live) return;
  document.querySelector("main").hidden = false;
  if (shown === (shown = JSON.stringify(live))) return;  // so that a selection stays
  document.title = byId("title").textContent = model.file ?? "patrec";
  byId("summary").textContent = model.summary;
  const answers = live.recent.map((each) => each.answer);
  showState(live);
  showLatest(live, answers);
  showMix(answers);
  showTraces(live, answers);
  showRows(live.recent);
}

refresh();

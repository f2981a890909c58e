// Links a story's text to its curves, so that pointing at one highlights the same place in the other.
"use strict";
{
  /**
   * @typedef {(number | null)[]} Values
   * @typedef {{name: string, starts: number[], ends: number[]}} Scheme
   * @typedef {{measure: string, scheme: string, values: Values, curves: Values[], dots: boolean, range: number[],
   *   ticks: {at: number, text: string}[], remarks: {term: string, texts: string[]}[] | null, source: string,
   *   level: boolean}} Series
   */

  /** @param {string} selector */
  const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
  /** @type {{words: number, schemes: Scheme[], series: Series[], characters: {name: string, words: number[]}[]}} */
  const reading = JSON.parse(find("#reading").textContent ?? "");
  const form = /** @type {HTMLFormElement} */ (find(".controls"));
  /** @param {string} name */
  const control = (name) => /** @type {HTMLSelectElement | RadioNodeList} */ (form.elements.namedItem(name));
  const settings = ["measure", "against", "scheme", "sigma"];
  const curve = find("#curve");
  const text = find("#text");
  const spans = [...text.querySelectorAll("span")];
  const presences = document.querySelectorAll(".presences li");
  const firstWords = spans.map((span) => Number(span.dataset.w));

  let series = reading.series[0];
  let scheme = reading.schemes[0];
  let segment = -1;
  /** The word that was last pointed at, which keeps the place when the scheme changes. */
  let word = -1;
  /** A click or a key pins the passage, and pointing and scrolling then leave it alone. */
  let pinned = false;
  /** @type {HTMLElement[]} */
  let lit = [];
  /** The position that this script last scrolled to, so that it is not mistaken for the reader's scrolling. */
  let scrolledTo = -1;

  /** @param {number} i */
  const middle = (i) => (scheme.starts[i] + scheme.ends[i]) / 2;
  /** @param {number} share @param {number} value @param {number[]} range */
  const point = (share, value, [low, high]) => `${(1000 * share).toFixed(1)} ${((1000 * (high - value)) / (high - low)).toFixed(1)}`;
  /** @param {Values} values @param {number[]} range */
  const line = (values, range) =>
    values.map((value, i) => (value === null ? "" : (values[i - 1] == null ? "M" : "L") + point((i + 0.5) / values.length, value, range) + "h.01")).join("");
  /** @param {number} i */
  const dot = (i) => {
    const value = series.values[i];
    return value == null ? "" : `M${point(middle(i) / reading.words, Math.max(series.range[0], Math.min(series.range[1], value)), series.range)}h.01`;
  };
  /** @param {string} tag @param {string} content */
  const element = (tag, content) => Object.assign(document.createElement(tag), { textContent: content });
  /** @param {string} tag @param {Record<string, string>} attributes */
  const shape = (tag, attributes, content = "") => {
    const made = document.createElementNS(curve.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.textContent = content;
    return made;
  };

  /** Where windows overlap, a word belongs to the one whose middle is nearest. @param {number} at */
  const segmentAt = (at) => {
    let best = -1;
    scheme.starts.forEach((start, i) => {
      if (start <= at && at < scheme.ends[i] && (best < 0 || Math.abs(middle(i) - at) < Math.abs(middle(best) - at))) best = i;
    });
    return best;
  };

  /** @param {number} i */
  const select = (i) => {
    if (i < 0 || i === segment) return;
    segment = i;
    const [start, end] = [scheme.starts[i], scheme.ends[i]];
    for (const span of lit) span.classList.remove("here");
    lit = spans.filter((_, n) => start <= firstWords[n] && firstWords[n] < end);
    for (const span of lit) span.classList.add("here");
    for (const band of document.querySelectorAll("#passage, .presences rect")) {
      band.setAttribute("x", `${(100 * start) / reading.words}%`);
      band.setAttribute("width", `${Math.max(0.4, (100 * (end - start)) / reading.words)}%`);
    }
    const present = reading.characters.filter(({ words }) => words.some((at) => start <= at && at < end));
    presences.forEach((row, n) => row.classList.toggle("present", present.includes(reading.characters[n])));
    find("#dot").setAttribute("d", dot(i));
    const value = series.values[i];
    const rated = value === null ? "not rated" : `${series.measure.split(" from ")[0]} ${Number(value.toPrecision(3))}`;
    const place = `segment ${i + 1} of ${scheme.starts.length}, ${Math.round((100 * middle(i)) / reading.words)}% through`;
    find("#readout").replaceChildren(element("strong", rated), ` · ${place}`);
    find("#remarks").replaceChildren(...(series.remarks ?? []).flatMap(({ term, texts }) => (texts[i] ? [element("dt", term), element("dd", texts[i])] : [])));
    curve.setAttribute("aria-valuenow", String(i + 1));
    curve.setAttribute("aria-valuetext", [rated, place, ...present.map(({ name }) => name)].join(", "));
  };

  /** @param {number} at */
  const pointAt = (at) => {
    word = Math.max(0, Math.min(reading.words - 1, at));
    select(segmentAt(word));
  };

  /** @param {number} i */
  const goTo = (i) => {
    select(i);
    word = Math.floor(middle(i));
  };

  /** Says what is not shown as it was asked for. @param {string} message */
  const notify = (message) => Object.assign(find("#changed"), { textContent: message, hidden: !message });

  const reveal = () => {
    const [first, last] = [lit[0], lit[lit.length - 1]].map((span) => span.getBoundingClientRect());
    const chart = find(".curve-chart").getBoundingClientRect();
    const hidden = chart.left < first.right ? chart.bottom : 0;
    if (first.top < hidden || last.bottom > innerHeight) {
      lit[0].scrollIntoView({ block: "start", behavior: "instant" });
      scrolledTo = scrollY;
    }
  };

  /** Scrolls only as far as the curve stays where it is, under the pointer. */
  const revealWithoutMovingCurve = () => {
    const [start, top] = [scrollY, curve.getBoundingClientRect().top];
    const moved = () => curve.getBoundingClientRect().top - top;
    reveal();
    scrollBy({ top: moved(), behavior: "instant" }); // the end of the text pushes the curve up
    if (Math.abs(moved()) > 1) scrollTo({ top: start, behavior: "instant" });
    scrolledTo = scrollY;
  };

  /**
   * Not every scheme has every measure, so this adjusts the control that the reader did not change, and says so.
   * @param {string} changed
   */
  const draw = (changed, measure = control("measure").value, cut = control("scheme").value) => {
    const [against, sigma] = [control("against").value, control("sigma").value];
    series =
      reading.series.find((s) => s.measure === measure && s.scheme === cut) ??
      reading.series.find((s) => (changed === "scheme" ? s.scheme === cut : s.measure === measure)) ??
      reading.series[0];
    scheme = reading.schemes.find((s) => s.name === series.scheme) ?? scheme;
    control("measure").value = series.measure;
    control("scheme").value = series.scheme;
    const replaced = series.measure !== measure || series.scheme !== cut;
    notify(replaced ? `There is no ${measure} for ${cut}, so this is ${series.measure} for ${series.scheme}.` : "");
    const others = reading.series.filter((s) => s.measure === against && s.measure !== series.measure);
    const other = others.find((s) => s.scheme === series.scheme) ?? others.at(0);
    find("#curve .main").setAttribute("d", line(series.curves[Number(sigma)], series.range));
    find("#other").setAttribute("d", other ? line(other.curves[Number(sigma)], other.range) : "");
    find("#dots").setAttribute("d", series.dots ? series.values.map((_, i) => dot(i)).join("") : "");
    find("#curve .y").replaceChildren(
      ...series.ticks.flatMap(({ at, text }) => [shape("line", { x2: "100%", y1: `${at}%`, y2: `${at}%` }), shape("text", { x: "-6", y: `${at}%` }, text)]),
    );
    const ownTicks = other && !(other.level && series.level) ? other.ticks : [];
    find("#other-axis").replaceChildren(...ownTicks.map(({ at, text }) => shape("text", { x: "100%", dx: "6", y: `${at}%` }, text)));
    find("#drawn").textContent = series.measure;
    Object.assign(find("#compared"), { hidden: !other, textContent: other?.measure + (ownTicks.length ? " (right axis)" : "") });
    find("#remarks").hidden = !series.remarks?.length;
    find("#source").setAttribute("href", series.source);
    curve.setAttribute("aria-valuemax", String(scheme.starts.length));
    segment = -1;
    if (word >= 0) pointAt(word);
  };

  const markWords = () => {
    const boxes = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name=lexicon]"));
    for (const mark of text.querySelectorAll("mark")) {
      const box = (mark.dataset.l ?? "").split(" ").map((i) => boxes[Number(i)]).find((one) => one.checked);
      if (box) mark.className = box.value;
      else mark.removeAttribute("class");
    }
  };

  /** Saves the view in the URL, so that a link leads to the same passage and curve. */
  const remember = () => {
    const kept = new URLSearchParams(settings.map((name) => [name, control(name).value]).filter(([, value]) => value));
    if (pinned) kept.set("segment", String(segment + 1));
    if (location.hash !== "#" + kept) history.replaceState(null, "", "#" + kept);
  };

  /** @param {boolean} on */
  const setPinned = (on) => {
    pinned = on && segment >= 0;
    find("#unpin").hidden = !pinned;
  };

  /** @param {boolean} on */
  const pin = (on) => {
    setPinned(on);
    remember();
  };

  const restore = () => {
    const kept = new URLSearchParams(location.hash.slice(1));
    const cut = kept.get("scheme") ?? reading.series.find((s) => s.measure === kept.get("measure"))?.scheme ?? reading.series[0].scheme;
    const measure = kept.get("measure") ?? (reading.series.find((s) => s.scheme === cut) ?? reading.series[0]).measure;
    const requested = !kept.has("measure") && reading.series.some((s) => s.measure === "requested");
    control("against").value = kept.get("against") ?? (requested ? "requested" : "");
    control("sigma").value = kept.get("sigma") ?? "1";
    draw("scheme", measure, cut);
    // A segment's number means something only in its own scheme.
    const i = Number(kept.get("segment")) - 1;
    const found = scheme.name === cut && i in scheme.starts;
    if (found) {
      goTo(i);
      reveal();
    } else if (kept.has("segment")) {
      notify(`The link leads to segment ${kept.get("segment")} of ${cut}, which this text does not have.`);
    }
    setPinned(found);
  };

  form.addEventListener("change", (event) => {
    const { name } = /** @type {HTMLInputElement} */ (event.target);
    if (name === "lexicon") return markWords();
    draw(name);
    remember();
  });

  /** @param {PointerEvent} event */
  const onCurve = (event) => {
    const pressed = event.buttons === 1;
    if (pinned && !pressed) return;
    const box = curve.getBoundingClientRect();
    const before = segment;
    pointAt(Math.floor((reading.words * (event.clientX - box.left)) / box.width));
    if (pressed) pin(true);
    if (event.pointerType === "touch") reveal();
    else if (segment !== before) revealWithoutMovingCurve();
  };
  curve.addEventListener("pointermove", onCurve);
  curve.addEventListener("pointerdown", onCurve);
  curve.addEventListener("click", reveal);
  curve.addEventListener("keydown", (event) => {
    const last = scheme.starts.length - 1;
    /** @type {Record<string, number | undefined>} */
    const moves = { ArrowRight: segment + 1, ArrowDown: segment + 1, ArrowLeft: segment - 1, ArrowUp: segment - 1, PageDown: segment + 10, PageUp: segment - 10, Home: 0, End: last };
    const to = moves[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    goTo(Math.max(0, Math.min(last, to)));
    setPinned(true);
    reveal();
  });
  curve.addEventListener("keyup", (event) => event.key !== "Tab" && remember());

  /** @param {Event} event */
  const onText = (event) => {
    const span = /** @type {Element} */ (event.target).closest("span");
    const clicked = event.type === "click";
    if (!span || (pinned && !clicked)) return;
    pointAt(Number(span.dataset.w));
    if (clicked) pin(true);
  };
  text.addEventListener("pointermove", onText);
  text.addEventListener("click", onText);

  find("#unpin").addEventListener("click", () => pin(false));
  addEventListener("keydown", (event) => event.key === "Escape" && pinned && pin(false));

  // Scrolling also moves the position on the curve, once the highlighted passage has left the screen.
  addEventListener("scroll", () => {
    const eye = innerHeight * 0.45;
    const seen = lit.length > 0 && lit[0].getBoundingClientRect().top < innerHeight * 0.8 && lit[lit.length - 1].getBoundingClientRect().bottom > innerHeight * 0.3;
    if (pinned || seen || scrollY === scrolledTo) return;
    let [low, high] = [0, spans.length - 1];
    while (low < high) {
      const half = (low + high) >> 1;
      if (spans[half].getBoundingClientRect().bottom < eye) low = half + 1;
      else high = half;
    }
    pointAt(firstWords[low]);
  });

  const panel = find(".curve-panel");
  // Above the text, the list of lexicons would push it off the screen.
  if (getComputedStyle(panel).display === "contents") form.querySelector("details")?.removeAttribute("open");
  panel.style.setProperty("--top", `${find(".reader").getBoundingClientRect().top + scrollY + parseFloat(getComputedStyle(panel).marginTop)}px`);

  addEventListener("hashchange", restore);
  restore();
}

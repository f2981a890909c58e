// Lights a stage's edges, and follows a run as it goes.
"use strict";
{
  /**
   * @typedef {{ran: number, cached: number, failed: number, skipped: number, expected: number, finished: boolean}} Progress
   * @typedef {{updated: string, running: boolean, stages?: Record<string, Progress>}} Live
   */

  const graph = /** @type {HTMLElement} */ (document.querySelector(".graph"));
  const nodes = /** @type {NodeListOf<SVGElement>} */ (graph.querySelectorAll(".node"));
  const edges = /** @type {NodeListOf<SVGElement>} */ (graph.querySelectorAll(".edge"));

  for (const type of ["pointerover", "focusin"]) {
    graph.addEventListener(type, (event) => {
      const name = /** @type {Element} */ (event.target).closest(".node")?.getAttribute("data-name");
      for (const edge of edges) edge.classList.toggle("near", edge.dataset.from === name || edge.dataset.to === name);
    });
  }

  // A large graph may start with a corner that is empty.
  if (nodes.length > 0) {
    graph.scrollTop = nodes[0].getBoundingClientRect().top - graph.getBoundingClientRect().top - graph.clientHeight / 2;
  }

  /** @param {SVGElement} node @param {Progress} stage */
  const show = (node, stage) => {
    const counts = /** @type {const} */ (["ran", "cached", "failed", "skipped"]).filter((name) => stage[name] > 0);
    const done = stage.ran + stage.cached + stage.failed + stage.skipped;
    const state = stage.failed ? "failed" : stage.skipped ? "skipped" : stage.ran ? "ran" : "cached";
    node.setAttribute("class", "node " + (stage.finished ? state : "running"));
    const [box, bar] = node.querySelectorAll("rect");
    const share = stage.finished ? 0 : Math.min(1, done / Math.max(1, stage.expected));
    bar.setAttribute("width", String(share * (box.width.baseVal.value - 8)));
    const tally = /** @type {Element} */ (node.querySelector(".tally"));
    tally.textContent = stage.finished ? counts.map((name) => `${stage[name]} ${name}`).join(", ") : `${done} of ${Math.max(done, stage.expected)}`;
  };

  const follow = async () => {
    /** @type {Live | null} */
    const live = document.hidden ? null : await fetch("/live").then((reply) => reply.json()).catch(() => null);
    // The page is drawn anew when a run begins, since its stages may be others, and when it ends.
    if (live && (live.running !== "running" in graph.dataset || (!live.running && Date.parse(live.updated) !== Date.parse(graph.dataset.live ?? "")))) {
      location.reload();
      return;
    }
    for (const node of nodes) {
      const stage = live?.stages?.[node.dataset.name ?? ""];
      if (stage) show(node, stage);
    }
    setTimeout(follow, 500);
  };
  if (graph.dataset.live) follow();
}

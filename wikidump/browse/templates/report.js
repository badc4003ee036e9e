"use strict";
// Wiki text reaches the page only as text nodes and as encoded parts of URLs.

const FIRST_ARTICLES = 4, MORE_ARTICLES = 20, FIRST_SECTIONS = 5;
const WIKIDATA = "https://www.wikidata.org/wiki/";

const toDisplayTitle = (title) => title.replaceAll("_", " ");
const encodeTitle = (title) => encodeURIComponent(title).replace(/%2F|%3A/g, decodeURIComponent);
// Matching ignores case and accents.
const normalizeText = (text) => toDisplayTitle(text).normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function indexArticle([title, qid, sections, moreSections]) {
  const buildKey = (...names) => normalizeText(names.filter(Boolean).join("\n"));
  const rows = sections.map(([heading, entries, moreTopics]) => {
    const topics = entries.map(([title, qid, score]) => ({ title, qid, score, key: buildKey(title, qid) }));
    return { heading, topics, moreTopics, key: [buildKey(heading), ...topics.map((t) => t.key)].join("\n") };
  });
  return { title, qid, rows, moreSections, name: normalizeText(title), key: buildKey(title, qid) };
}

// Lower is better: the title itself, a part of the title, something inside, no match.
function rankMatch(article, query) {
  if (article.name === query) return 0;
  if (article.key.includes(query)) return 1;
  return article.rows.some((row) => row.key.includes(query)) ? 2 : Infinity;
}

function renderArticle(article, query, base, lang) {
  const renderLink = (text, path) =>
    createElement("a", base ? { href: base + path } : {}, createElement("bdi", { lang }, toDisplayTitle(text)));
  const renderQid = (qid) => qid && createElement("a", { className: "qid", href: WIKIDATA + encodeTitle(qid) }, qid);
  const matches = (part) => query && part.key.includes(query);
  const page = encodeTitle(article.title);

  const renderTopic = (topic) => createElement(
    "li", { className: matches(topic) ? "match" : "" },
    renderLink(topic.title, encodeTitle(topic.title)),
    createElement("span", { className: "score" }, topic.score.toFixed(2)),
    renderQid(topic.qid),
  );
  const renderSection = (row) => createElement(
    "div", { className: "row" },
    row.heading === null
      ? createElement("span", { className: "secondary" }, "Lead")
      : renderLink(row.heading, `${page}#${encodeTitle(row.heading)}`),
    createElement("ul", {}, ...row.topics.map(renderTopic),
      row.moreTopics && createElement("li", { className: "secondary", dir: "ltr" }, `+${row.moreTopics}`)),
  );

  const isExactMatch = query && article.name === query;
  const shown = article.rows.filter((row, n) => isExactMatch || n < FIRST_SECTIONS || matches(row));
  const rows = createElement("div", {}, ...shown.map(renderSection));
  const hiddenCount = article.rows.length - shown.length;
  const omittedNote = article.moreSections && createElement(
    "p", { className: "caption", dir: "ltr", hidden: hiddenCount > 0 },
    `${article.moreSections} later sections are not in this report.`);
  const expand = hiddenCount && createElement("a", { className: "caption", href: "#", dir: "ltr" },
    `${hiddenCount} more section${hiddenCount > 1 ? "s" : ""}`);
  if (expand) expand.onclick = (event) => {
    event.preventDefault();
    rows.replaceChildren(...article.rows.map(renderSection));
    expand.remove();
    if (omittedNote) omittedNote.hidden = false;
  };
  const title = createElement("h3", {}, renderLink(article.title, page), " ", renderQid(article.qid));
  return createElement("div", { className: "result" }, title, rows, expand, omittedNote);
}

function initializeSample(sample) {
  const [data, input, status, results, more] =
    ["script", "input", "[role=status]", ".results", "button"].map((s) => sample.querySelector(s));
  const { base, articles: entries } = JSON.parse(data.textContent);
  const articles = entries.map(indexArticle);
  let query = "", found = [];

  function showResults(count) {
    const next = found.slice(results.children.length, results.children.length + count);
    results.append(...next.map((article) => renderArticle(article, query, base, sample.dataset.language)));
    more.hidden = results.children.length === found.length;
  }

  function searchArticles() {
    query = normalizeText(input.value.trim());
    const ranked = articles.map((article) => [rankMatch(article, query), article]);
    found = ranked.filter(([rank]) => rank < Infinity).sort((a, b) => a[0] - b[0]).map(([, a]) => a);
    const counts = [found.length, articles.length].map((n) => n.toLocaleString("en"));
    status.textContent = query ? `Found in ${counts.join(" of ")} articles.` : "Those with the most sections come first.";
    results.replaceChildren();
    showResults(FIRST_ARTICLES);
  }

  input.addEventListener("input", searchArticles);
  more.addEventListener("click", () => showResults(MORE_ARTICLES));
  searchArticles();
}

document.querySelectorAll(".sample").forEach(initializeSample);

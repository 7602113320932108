// Uses the page as a reader would, then replaces it with what was seen.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const seen = { rows: all("article").length, injected: 0 };
  const go = (hash, query = "") => {
    location.hash = hash;
    const search = document.getElementById("search");
    search.value = query;
    search.dispatchEvent(new Event("input"));
    seen.injected += all("img, b").length;
  };
  all("button").at(-2).click();
  seen.rowsAfterMore = all("article").length;
  go("timeline", "CALM h31337x");
  seen.found = texts(".text");
  go("facts", "motto");
  const [sources] = all("details");
  sources.open = true;
  sources.dispatchEvent(new Event("toggle"));
  seen.sources = texts("details .text");
  go("graph");
  seen.graph = texts("svg text");
  go("erasures");
  seen.erasures = texts(".text");
  document.body.textContent = JSON.stringify(seen).replace(/[<>&]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
  window.onhashchange = null;
}
